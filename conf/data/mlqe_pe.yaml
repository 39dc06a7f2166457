# MLQE-PE: neural MT with human scores, post-edits and word tags. Downloaded unless data.root names a copy.
name: mlqe_pe
pair: ro-en # en-de, en-zh, et-en, ne-en, ro-en, ru-en or si-en
