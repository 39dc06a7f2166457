# A human score under `quality`: set sentence.name, and sentence.better unless it is da or hter.
measure: given
head: auto # regression, if the model has that head
