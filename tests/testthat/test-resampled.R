data <- mixed_data(120)[c("a", "b", "f", "y")]
linear_workflow <- function(preprocessor = y ~ a + b + f) {
  needs("tune", "rsample", "workflows", "parsnip", "recipes")
  workflows::workflow(preprocessor, parsnip::linear_reg())
}
keep_all <- function(workflow, folds, extract = identity) {
  tune::fit_resamples(workflow, folds, control = tune::control_resamples(extract = extract))
}
rmse_of <- function(result) {
  metrics <- tune::collect_metrics(result)
  metrics[[if ("mean" %in% names(metrics)) "mean" else ".estimate"]][metrics$.metric == "rmse"]
}

test_that("last_fit() is scored on its test rows", {
  withr::local_seed(1)
  workflow <- linear_workflow(recipes::step_normalize(recipes::recipe(y ~ ., data), a))
  split <- rsample::initial_split(data)
  last <- tune::last_fit(workflow, split)
  result <- pfi_importance(last, loss = "rmse", random_state = 1)
  fitted <- tune::extract_workflow(last)
  by_hand <- pfi_importance(fitted, rsample::testing(split), loss = "rmse", random_state = 1)
  expect_identical(as.data.frame(result), as.data.frame(by_hand))
  expect_equal(baseline_loss(result), rmse_of(last))
  conditional <- fit(CFI(fitted, random_state = 1), rsample::training(split))
  expect_identical(
    as.data.frame(cfi_importance(last, random_state = 1)),
    as.data.frame(importance(conditional, rsample::testing(split)))
  )
  expect_error(pfi_importance(last, data), "takes no `X`", class = "pfi_error_argument")
  expect_error(pfi_importance(last, cv = 3), "takes no `cv`", class = "pfi_error_argument")
  expect_error(PFI(last), "one-call", class = "pfi_error_resampled")
  expect_error(loco_importance(last), class = "pfi_error_learner")
})

test_that("fit_resamples() gives what cross-validation would, without a fit", {
  withr::local_seed(1)
  workflow <- linear_workflow()
  folds <- rsample::vfold_cv(data, 3)
  kept <- keep_all(workflow, folds, function(fitted) list(note = 1, workflow = fitted))
  expected <- lapply(c(PFI, CFI), function(method) {
    importance_cv(method(workflow, "rmse", random_state = 1), data, cv = folds)
  })
  engines_only <- keep_all(workflow, folds, workflows::extract_fit_engine)
  expect_error(pfi_importance(engines_only), "extract = identity", class = "pfi_error_resampled")
  expect_error(pfi_importance(keep_all(workflow, folds, NULL)), "extract = identity")
  local_mocked_bindings(lm = function(...) stop("refitted"), .package = "stats")
  expect_error(pfi_importance(workflow, data), "refitted")
  expect_identical(pfi_importance(kept, loss = "rmse", random_state = 1), expected[[1]])
  expect_identical(cfi_importance(kept, loss = "rmse", random_state = 1), expected[[2]])
  expect_equal(baseline_loss(expected[[1]]), rmse_of(kept))
  kept$.extracts[2] <- list(NULL)
  expect_error(pfi_importance(kept), "fold 2", class = "pfi_error_resampled")
  kept$.extracts[2:3] <- list(rbind(kept$.extracts[[1]], kept$.extracts[[1]]))
  expect_error(pfi_importance(kept), "several candidates", class = "pfi_error_resampled")
})

test_that("tune's case weights and groups are honoured", {
  withr::local_seed(1)
  workflow <- workflows::add_case_weights(linear_workflow(), w)
  data$site <- rep(1:30, 4)
  for (weigh in c(hardhat::frequency_weights, hardhat::importance_weights)) {
    data$w <- weigh(rep(c(1, 9), each = 60))
    kept <- keep_all(workflow, rsample::group_vfold_cv(data, site, 2))
    result <- pfi_importance(kept, loss = "rmse")
    expect_equal(baseline_loss(result), rmse_of(kept))
    expect_identical(glance(result)$df, 29)
  }
  last <- tune::last_fit(workflow, rsample::group_initial_split(data, site))
  expect_message(pfi_importance(last), class = "pfi_message_clusters")
})
