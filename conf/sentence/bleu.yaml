measure: bleu
