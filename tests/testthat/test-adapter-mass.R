train <- outcome_data()
test <- outcome_data(seed = 2)
three <- c("a", "b", "site")

test_that("discriminant analysis gives its posterior, from a formula or a matrix", {
  needs("MASS")
  for (fit in list(MASS::lda, MASS::qda)) {
    for (formula in c(three ~ a * b + site, two ~ poly(a, 2) + I(b + 1e4) + site)) {
      model <- fit(formula, train)
      own <- function(X) predict(model, X)$posterior
      expect_library(model, test, test[[formula[[2]]]], three, own, plain_log_loss)
    }
    expect_knows_rows(model, train, test)
    expect_drops_missing(model, test)
    model <- fit(as.matrix(train[1:2]), train$three)
    own <- function(X) predict(model, X)$class
    X <- as.matrix(test[1:2])
    expect_library(
      model,
      X,
      test$three,
      c("a", "b"),
      own,
      plain_error,
      loss = "error_rate",
      give_y = TRUE
    )
    expect_native(fit(unname(as.matrix(train[1:2])), train$three), X, test$three)
  }
})

test_that("a discriminant's options change its posterior", {
  needs("MASS")
  check <- function(model, engine, ...) {
    own <- function(X) predict(model, X, ...)$posterior
    expect_library(model_options(model, ...), test, test$three, three, own, plain_log_loss, engine)
  }
  linear <- MASS::lda(three ~ a + b + site, train)
  check(linear, "native", prior = c(0.2, 0.3, 0.5), dimen = 1)
  check(linear, "predict", method = "predictive")
  check(MASS::qda(three ~ a + b + site, train), "native", prior = c(0.2, 0.3, 0.5))
})

test_that("a class that training lacked has no column in a linear discriminant", {
  needs("MASS")
  model <- suppressWarnings(MASS::lda(three ~ a + b, subset(train, three != "a")))
  rest <- subset(test, three != "a")
  expect_own_score(plain_log_loss(rest$three, predict(model, rest)$posterior), model, rest)
})

test_that("polr gives the probabilities of its classes with every link", {
  needs("MASS")
  for (method in c("logistic", "probit", "loglog", "cloglog", "cauchit")) {
    model <- suppressWarnings(MASS::polr(three ~ a + b * site, train, method = method))
    own <- function(X) predict(model, X, "probs")
    brier <- function(y, p) mean(rowSums((p - outer(y, colnames(p), "=="))^2)) / 2
    expect_library(model, test, test$three, three, own, brier, loss = "brier")
    # The library predicts without the offset, but its fitted values have it.
    model <- suppressWarnings(MASS::polr(three ~ a + offset(b / 2), train, method = method))
    expect_own_score(
      plain_log_loss(train$three, fitted(model)),
      model,
      train,
      engines = both_engines
    )
  }
  model <- MASS::polr(three ~ a + b, train)
  expect_own_score(deviance(model) / 400, model, train, engines = both_engines)
  expect_knows_rows(model, train, test)
  expect_drops_missing(model, test)
  expect_false(anyNA(run_briefly(model, train)$std_error))
})

test_that("a cumulative head refuses cuts that would give negative probabilities", {
  for (cuts in list(1, c(2, 1), c(1, NA), c("1", "2"))) {
    expect_error(native_cumulative(cuts), "cuts", class = "pfi_error_argument")
  }
  expect_error(native_cumulative(1:2, upper = TRUE), "cuts", class = "pfi_error_argument")
  expect_error(native_cumulative(1:2, plogis), "link", class = "pfi_error_argument")
})
