library(testthat)
library(pfi)

test_check("pfi")
