# Experts' MQM on WMT23's systems, with published scorers. Downloaded unless data.root names a copy.
name: wmt23
pair: zh-en # or en-de
