measure: pos
