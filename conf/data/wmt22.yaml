# WMT22 Chinese to English: twelve systems as one list. Downloaded unless data.root names a copy.
name: wmt22
