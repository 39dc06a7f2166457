groups: [BI]
