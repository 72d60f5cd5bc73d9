train <- mixed_data(200)
test <- mixed_data(seed = 2)
on <- function(outcome) reformulate(mixed_features, outcome)
expect_native_adapter <- function(...) expect_adapter(..., engine = "native")
two_class_hinge <- function(y, value) mean(pmax(0, 1 - ifelse(y == "yes", 1, -1) * value))

test_that("nnet and multinom need no wrapper", {
  needs("nnet")
  withr::local_seed(1)
  net <- function(...) nnet::nnet(..., size = 3, decay = 0.1, trace = FALSE)
  model <- net(on("y"), train, linout = TRUE)
  expect_native_adapter(model, test, test$y, function(X) predict(model, X), plain_mse)
  for (outcome in c("two", "three")) {
    model <- net(on(outcome), train)
    expect_native_adapter(
      model,
      test,
      test[[outcome]],
      function(X) predict(model, X),
      plain_log_loss
    )
    model <- nnet::multinom(on(outcome), train, trace = FALSE)
    expect_native_adapter(
      model,
      test,
      test[[outcome]],
      function(X) predict(model, X, "probs"),
      plain_log_loss
    )
    expect_native_adapter(
      model,
      test,
      test[[outcome]],
      function(X) predict(model, X),
      plain_error,
      method = "predict"
    )
  }
})

test_that("a model without column names is aligned by fit()", {
  needs("nnet")
  withr::local_seed(1)
  X <- numeric_part(test)
  model <- nnet::nnet(numeric_part(train), train$y, size = 2, linout = TRUE, trace = FALSE)
  expect_native_adapter(model, X, test$y, function(X) predict(model, X), plain_mse)
  fitted <- fit(PFI(model, random_state = 1), numeric_part(train), train$y)
  expect_equal(importance(fitted, X[, 5:1], test$y), importance(fitted, X, test$y))
  expect_error(pfi_importance(model, X[, 1:4], test$y), "by position", class = "pfi_error_column")
})

test_that("svm needs no wrapper, whichever class comes first in training", {
  needs("e1071")
  withr::local_seed(1)
  model <- e1071::svm(on("y"), train)
  expect_native_adapter(model, test, test$y, function(X) predict(model, X), plain_mse)
  model <- e1071::svm(numeric_part(train), train$three)
  expect_native_adapter(
    model,
    numeric_part(test),
    test$three,
    function(X) predict(model, X),
    plain_error
  )
  expect_error(
    pfi_importance(model, numeric_part(test), test$three, method = "predict_proba"),
    "probability = TRUE",
    class = "pfi_error_method"
  )
  for (rows in list(order(train$two), rev(order(train$two)))) {
    model <- e1071::svm(on("two"), train[rows, ], probability = TRUE)
    shares <- function(X) attr(predict(model, X, probability = TRUE), "probabilities")
    expect_native_adapter(model, test, test$two, shares, plain_log_loss)
    decisions <- function(X) {
      values <- attr(predict(model, X, decision.values = TRUE), "decision.values")
      if (colnames(values) == "yes/no") values else -values
    }
    expect_native_adapter(model, test, test$two, decisions, two_class_hinge, loss = "hinge")
  }
})

test_that("ksvm needs no wrapper, and its levels are recovered", {
  needs("kernlab")
  withr::local_seed(1)
  svm <- function(...) kernlab::ksvm(..., kpar = list(sigma = 0.1))
  model <- svm(numeric_part(train), train$y)
  expect_native_adapter(
    model,
    numeric_part(test),
    test$y,
    function(X) kernlab::predict(model, X),
    plain_mse
  )
  model <- svm(on("two"), train, prob.model = TRUE)
  typed <- function(type) function(X) kernlab::predict(model, X, type = type)
  expect_native_adapter(model, test, test$two, typed("probabilities"), plain_log_loss)
  expect_native_adapter(model, test, test$two, typed("decision"), two_class_hinge, loss = "hinge")
  expect_native_adapter(model, test, test$two, typed("response"), plain_error, loss = "error_rate")

  model <- svm(y ~ a + two + f, train)
  rotated <- transform(test, f = rotate_levels(f), two = rotate_levels(two))
  expect_native_adapter(
    model,
    rotated,
    test$y,
    features = c("a", "two", "f"),
    plain_mse,
    predict = function(X) {
      kernlab::predict(
        model,
        transform(X, f = factor(f, levels(test$f)), two = factor(two, c("no", "yes")))
      )
    }
  )
})

test_that("other kernels go through predict()", {
  needs("e1071", "kernlab")
  withr::local_seed(1)
  model <- e1071::svm(on("y"), train, kernel = "sigmoid", gamma = 0.02)
  expect_adapter(model, test, test$y, function(X) predict(model, X), plain_mse)
  model <- kernlab::ksvm(on("y"), train, kernel = "laplacedot", kpar = list(sigma = 0.1))
  expect_adapter(model, test, test$y, function(X) kernlab::predict(model, X), plain_mse)
})
