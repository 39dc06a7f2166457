measure: given
