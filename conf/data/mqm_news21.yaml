# Experts' error spans on the news of WMT21. Downloaded unless data.root names a copy.
name: mqm_news21
pair: en-de # or zh-en
