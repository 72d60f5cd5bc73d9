test_that("objects and results saved in every format open whole", {
  for (format in seq_len(format_version)) {
    stored <- readRDS(test_path("fixtures", paste0("format-", format, ".rds")))
    results <- stored$results
    for (name in names(stored$methods)) {
      again <- importance(stored$methods[[name]], stored$data, "mpg", keep_rows = TRUE)
      # Format 1 had plain t intervals, which today's contain, and tested these training rows.
      same <- setdiff(
        names(results[[name]]),
        if (format == 1) c("conf_low", "conf_high", "p_value")
      )
      expect_equal(as.data.frame(again)[same], as.data.frame(results[[name]])[same])
      expect_true(all(again$conf_high >= results[[name]]$conf_high - 1e-8, na.rm = TRUE))
      expect_equal(importance_by_row(again), importance_by_row(results[[name]]))
      expect_equal(glance(again), glance(results[[name]]))
    }
    expect_equal(lapply(results, tidy), stored$tidied)
    expect_output(lapply(results, print), "Out-of-bag")
    expect_identical(nrow(importance_by_permutation(results$PFI)), 400L)
    expect_identical(nrow(importance_by_fold(results$cv)), 8L)
    expect_identical(nrow(importance_by_group(results$MDA)), 8L)
  }
})

test_that("format 1's options, learnt samplers, engines and scales are migrated", {
  needs("glmnet")
  stored <- readRDS(test_path("fixtures", "format-1-options.rds"))
  for (name in names(stored$methods)) {
    again <- importance(stored$methods[[name]], stored$data, "mpg")
    expect_equal(again$importance, stored$results[[name]]$importance)
  }
  expect_equal(lapply(stored$results, glance), stored$runs)
  expect_equal(as.data.frame(as_sobol(stored$results$sampler)), as.data.frame(stored$results$sobol))
  expect_error(as_sobol(stored$results$sobol), class = "pfi_error_argument")
})

test_that("an object from a later format is refused", {
  method <- PFI(lm(mpg ~ wt, mtcars))
  method$format <- format_version + 1L
  expect_error(importance(method, mtcars), "later version", class = "pfi_error_format")
})
