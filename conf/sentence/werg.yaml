measure: werg
