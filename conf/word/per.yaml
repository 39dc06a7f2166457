measure: per
