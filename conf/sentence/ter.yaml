measure: ter
