measure: chrf
