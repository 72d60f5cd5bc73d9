data <- mixed_data(120)[c("a", "b", "f", "y")]
method <- PFI(linear_learner, n_permutations = 5, random_state = 1, statistical_test = "ttest")
score <- function(cv, ..., X = data) importance_cv(method, X, "y", cv, ...)

test_that("lists of rows give the folds that they name", {
  labels <- rep(1:3, 40)
  expected <- score(labels)
  test <- split(1:120, labels)
  train <- lapply(test, setdiff, x = 1:120)
  forms <- list(
    test,
    list(test = test),
    list(train = train),
    list(test = test, train = train),
    cv_folds(expected)
  )
  for (cv in forms) {
    expect_identical(score(cv), expected)
  }
})

test_that("a list that could mean either side, or that leaks, is refused", {
  refuses <- function(cv, text) expect_error(score(cv), text, class = "pfi_error_argument")
  refuses(list(1:80, 41:120, c(1:40, 81:120)), "training rows or test rows")
  refuses(list(Resample1 = 1:80), "training rows or test rows")
  refuses(list(training = 1:80, testing = 81:120), "training rows or test rows")
  refuses(list(), "training rows or test rows")
  refuses(list(train = 1:80, test = 71:120), "fold 1 has 10")
  refuses(list(test = list(1:10, 111:121)), "from 1 to 120")
  refuses(list(test = c(1, 1, 2)), "twice")
  refuses(list(test = list(1:10, 11)), "fold 2")
  refuses(list(train = list(1:10, 11:20), test = 21:30), "as many")
})

test_that("one split is its model's importance on its test rows", {
  data$y[100] <- NA
  test <- 71:120
  expect_message(result <- score(list(test = test), X = data, keep_rows = TRUE), "Left out 1")
  fitted <- fit(method, data[-test, ], "y")
  plain <- suppressMessages(importance(fitted, data[test, ], "y", keep_rows = TRUE))
  expect_identical(as.data.frame(result), as.data.frame(plain))
  expect_identical(importance_by_row(result[1, ])$row, setdiff(test, 100))
  expect_identical(importance_by_fold(result)$importance, result$importance)
  expect_identical(nrow(importance_by_group(result[1, ], data$f)), 4L)
  expect_output(print(result), "One split")
  expect_true(all(is.na(score(list(test = test), clusters = rep(1:30, 4))$p_value)))
  expect_output(print(score(list(test = test), max_samples = 20)), "20 of 50 rows")
})

test_that("rsample's single splits find their rows in the data", {
  needs("rsample")
  withr::local_seed(1)
  split <- rsample::initial_split(data)
  expect_identical(cv_folds(score(split))[[1]]$test, rsample::complement(split))
  three <- rsample::initial_validation_split(data)
  fold <- cv_folds(score(rsample::validation_set(three)))[[1]]
  expect_setequal(fold$train, three$train_id)
  expect_setequal(fold$test, three$val_id)
  expect_error(score(three), "validation_set", class = "pfi_error_argument")
  twice <- rbind(data, data)
  fold <- cv_folds(score(rsample::initial_split(twice), X = twice[240:1, ]))[[1]]
  expect_setequal(unlist(fold), 1:240)
  grouped <- cbind(data, site = rep(1:30, 4))
  expect_identical(glance(score(rsample::group_vfold_cv(grouped, site, 3), X = grouped))$df, 29)
})

test_that("mlr3's resamplings are drawn from the seed, or used as they are", {
  needs("mlr3")
  resampling <- mlr3::rsmp("cv", folds = 3)
  expect_identical(score(resampling), score(resampling))
  expect_false(resampling$is_instantiated)
  task <- mlr3::as_task_regr(data, "y")$filter(120:31)
  resampling$instantiate(task)
  fold <- cv_folds(score(resampling, X = task))[[2]]
  expect_identical(task$row_ids[fold$test], resampling$test_set(2))
  expect_error(score(resampling), "other rows", class = "pfi_error_argument")
  expect_error(score(list(test = 1:30), X = task), "ids or positions")
  expect_error(score(mlr3::rsmp("insample")), "trains on", class = "pfi_error_argument")
})
