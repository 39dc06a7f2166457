# Experts' error spans on medical abstracts. Downloaded unless data.root names a copy.
name: bio_mqm
pair: en-de # English to and from de, es, fr, it, pt, ru and zh, or en-eu
