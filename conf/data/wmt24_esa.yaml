# Error spans and scores on WMT24's systems. Downloaded unless data.root names a copy.
name: wmt24_esa
pair: en-cs # or en-zh
