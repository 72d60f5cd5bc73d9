train <- mixed_data(200)
test <- mixed_data(seed = 2)
columns <- c("a", "b", "y")

test_that("groups given by position mean the same columns after fit()", {
  for (method in list(PFI, CFI, LOCO)) {
    for (groups in list(1, list(a = 1))) {
      fitted <- fit(
        method(linear_learner, features_groups = groups, random_state = 1),
        train[columns],
        "y"
      )
      expect_equal(
        importance(fitted, test[rev(columns)], "y"),
        importance(fitted, test[columns], "y")
      )
    }
  }
})

test_that("the outcome never becomes a feature", {
  needs("nnet")
  learner <- function(X, y) lm(outcome ~ ., data.frame(X, outcome = y))
  method <- PFI(learner, random_state = 1)
  expect_message(
    result <- importance_cv(method, train[columns], train$y),
    class = "pfi_message_outcome"
  )
  expect_equal(result, importance_cv(method, train[columns], "y"))

  own <- function(estimator, X) 5 + 2 * X$a
  score <- function(y) cfi_importance(NULL, test[columns], y, method = own, random_state = 1)
  expect_equal(score(test$y), score("y"))
  # A function that does read the column has made it a feature.
  expect_identical(
    pfi_importance(NULL, test[1:2], test$a, method = function(m, X) X$a)$feature,
    c("a", "b")
  )

  net <- withr::with_seed(
    1,
    nnet::nnet(train[1:2], train$y, size = 1, linout = TRUE, trace = FALSE)
  )
  expect_identical(pfi_importance(net, test[columns], test$y)$feature, c("a", "b"))
  expect_error(
    pfi_importance(lm(y ~ a, train), test, features_groups = "y"),
    "outcome, y",
    class = "pfi_error_column"
  )
})

test_that("head() and tail() follow the printed ranking, and a rearranged result keeps its order", {
  result <- pfi_importance(lm(y ~ k + a + b + o, train), test, random_state = 1)
  ranking <- result$feature[order(-result$importance)]
  printed <- function(x) sub(" .*", "", tail(capture_output_lines(print(x)), nrow(x)))
  expect_false(identical(ranking, result$feature))
  expect_identical(printed(result), ranking)
  expect_identical(head(result, 2)$feature, ranking[1:2])
  expect_identical(printed(tail(result, 3)), ranking[2:4])
  alphabetical <- result[order(result$feature), ]
  expect_identical(printed(alphabetical), c("a", "b", "k", "o"))
  expect_identical(head(alphabetical, 2)$feature, c("a", "b"))
})

test_that("repeated folds count each row once", {
  needs("rsample")
  data <- transform(train[columns], a = replace(a, 1:3, NA))
  splits <- withr::with_seed(1, rsample::vfold_cv(data, 3, repeats = 2))
  expect_message(
    result <- importance_cv(PFI(linear_learner), data, "y", splits),
    "3 of 200 rows: a is missing in 3"
  )
  expect_identical(glance(result)[c("nobs", "n_dropped")], data.frame(nobs = 197L, n_dropped = 3L))
})

test_that("rows that leave are told with their cause", {
  gappy <- transform(test, y = replace(y, 1:2, NA), a = replace(a, 2:4, NA), k = NA)
  expect_message(
    pfi_importance(lm(y ~ a + b, train), gappy),
    "4 of 120 rows: the outcome is missing in 2 and a is missing in 2"
  )
})

test_that("the untouched rows and the batches have the same row names", {
  effect <- setNames(sin(1:120), 1:120)
  own <- function(estimator, X) 5 + X[, "a"] + if (is.null(rownames(X))) 0 else effect[rownames(X)]
  for (X in list(test[21:80, 1:2], as.matrix(test[21:80, 1:2]))) {
    expect_identical(pfi_importance(NULL, X, test$y[21:80], method = own)$importance[2], 0)
  }
})

test_that("the printed result says what was assumed", {
  needs("nnet", "xgboost")
  assumed <- function(result) {
    grep("Assumed", capture_output_lines(print(result), width = 200), value = TRUE)
  }
  net <- withr::with_seed(
    1,
    nnet::nnet(train[1:2], train$y, size = 1, linout = TRUE, trace = FALSE)
  )
  expect_match(assumed(pfi_importance(net, test[1:2], test$y)), "matched by position")
  expect_length(assumed(importance(fit(PFI(net), train[1:2]), test[2:1], test$y)), 0)
  boosted <- xgboost::xgboost(train[c("a", "f")], train$y, nrounds = 9, nthreads = 1)
  expect_match(
    assumed(pfi_importance(boosted, test, "y")),
    'levels of f were "u", "v", "w", and "x"'
  )
  coded <- glm(two == "yes" ~ a, binomial, train)
  expect_match(assumed(suppressMessages(pfi_importance(coded, test, test$two))), '"no", "yes"')
  degree <- 2
  expect_match(assumed(pfi_importance(lm(y ~ poly(a, degree), train), test)), "degree")
  expect_length(assumed(pfi_importance(lm(y ~ a + f, train), test)), 0)
})

test_that("factor codes that contradict the model are refused", {
  needs("xgboost", "randomForest")
  withr::local_seed(1)
  data <- data.frame(
    g = gl(3, 50, labels = c("4", "6", "8"), ordered = TRUE),
    y = rep(c(0, 10, 3), each = 50)
  )
  unordered <- transform(data, g = factor(g, ordered = FALSE))
  models <- list(
    xgboost::xgboost(unordered["g"], data$y, nrounds = 5, nthreads = 1),
    randomForest::randomForest(y ~ g, transform(data, y = y + rnorm(150)), ntree = 5)
  )
  for (model in models) {
    fewer <- data[data$g != "4", ]
    expect_error(
      pfi_importance(model, droplevels(fewer), "y"),
      "g on 3 levels",
      class = "pfi_error_column"
    )
    expect_equal(
      importance(fit(PFI(model, random_state = 1), data), droplevels(fewer), "y")$importance,
      pfi_importance(model, fewer, "y", random_state = 1)$importance
    )
  }
  by_codes <- xgboost::xgboost(data.matrix(data["g"]), data$y, nrounds = 5, nthreads = 1)
  expect_error(
    pfi_importance(by_codes, data, "y"),
    "labels, or its\\s+codes",
    class = "pfi_error_column"
  )
})
