"""Results to tables, figures, HTML and PDF. Computes no statistic."""
