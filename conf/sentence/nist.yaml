measure: nist
