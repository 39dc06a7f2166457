# Needs only the source and the translation.
groups: [BI]
