d <- outcome_data()
n <- nrow(d)
x <- as.matrix(d[c("a", "b")])
rotated <- transform(d, two = rotate_levels(two), three = rotate_levels(three))

test_that("nnet is scored by its own criterion", {
  needs("nnet")
  withr::local_seed(1)
  fit <- function(...) nnet::nnet(..., size = 2, maxit = 30, trace = FALSE)
  models <- list(
    fit(log(y) ~ a + b, d, linout = TRUE),
    fit(event ~ a + b, d),
    fit(event ~ a + b, d, entropy = TRUE),
    fit(two ~ a + b, d),
    fit(three ~ a + b, d)
  )
  for (model in models) {
    expect_own_score(model$value / n, model, rotated, engines = "auto")
  }
  indicators <- nnet::class.ind(d$three)
  model <- fit(x, indicators, softmax = TRUE)
  expect_own_score(model$value / n, model, x, rotated$three)
  expect_own_score(model$value / n, model, x, indicators[, 3:1])
})

test_that("nnet's separate yes-or-no outputs are not taken for classes", {
  needs("nnet")
  withr::local_seed(1)
  y <- cbind(event = d$event, high = d$y > 3)
  model <- nnet::nnet(x, y, size = 2, entropy = TRUE, trace = FALSE)
  expect_own_score(colMeans(residuals(model)^2), model, x, y)
})

test_that("a class that training lacked does not shift the others", {
  needs("nnet", "e1071", "kernlab")
  withr::local_seed(1)
  rest <- d[d$three != "c", ]
  net <- suppressWarnings(nnet::nnet(three ~ a + b, rest, size = 2, trace = FALSE))
  hits <- colnames(fitted(net))[max.col(fitted(net))] == rest$three
  losses <- c("log_loss", "accuracy")
  expect_own_score(c(net$value / nrow(rest), mean(hits)), net, rest, loss = losses)
  expect_own_score(mean(hits), net, rest, loss = "accuracy", method = "predict")
  logit <- suppressWarnings(nnet::multinom(three ~ a + b, rest, trace = FALSE))
  expect_own_score(deviance(logit) / 2 / nrow(rest), logit, rest)
  machine <- e1071::svm(three ~ a + b, rest)
  expect_own_score(mean(fitted(machine) != rest$three), machine, rest)
})

test_that("multinom is scored by its deviance, with its offset", {
  needs("nnet")
  fit <- function(formula) nnet::multinom(formula, d, trace = FALSE)
  models <- list(
    fit(two ~ a + b),
    fit(three ~ a + site),
    fit(count %/% 3 > 0 ~ a + b),
    fit(cbind(stay = 1 - event, churn = event) ~ a + b),
    fit(two ~ a + site + offset(b)),
    fit(three ~ a + offset(cbind(-b, 0, b)))
  )
  for (model in models) {
    expect_own_score(deviance(model) / 2 / n, model, rotated, engines = "auto")
  }
})

test_that("counts of classes weigh their rows, and are never scored against probabilities", {
  needs("nnet")
  single <- nnet::multinom(cbind(1 - event, event) * (count + 1) ~ a + b, d, trace = FALSE)
  expect_own_score(deviance(single) / 2 / sum(d$count + 1), single, d)
  mixed <- nnet::multinom(cbind(count, event, status + 1) ~ a + b, d, trace = FALSE)
  own <- apply(residuals(mixed)^2, 2, weighted.mean, mixed$weights)
  expect_own_score(own, mixed, d)
})

test_that("svm is scored by its fitted values", {
  needs("e1071")
  withr::local_seed(1)
  for (type in c("eps-regression", "nu-regression")) {
    model <- e1071::svm(log(y) ~ a + b, d, type = type)
    expect_own_score(mean(residuals(model)^2), model, d, engines = "auto")
  }
  check <- function(model, truth, ...) {
    hits <- as.character(fitted(model)) == truth
    expect_own_score(mean(hits), model, ..., loss = "accuracy", engines = "auto")
  }
  check(e1071::svm(three ~ a + b, d, type = "nu-classification"), d$three, rotated)
  check(e1071::svm(event ~ a + b, d, type = "C-classification"), d$event, d)
  check(e1071::svm(x, d$event == 1, type = "C-classification"), d$event == 1, x, d$event == 1)
  # The class comes from the margin, which the weights move, and not from the probabilities.
  weighted <- e1071::svm(two ~ a + b, d, class.weights = c(stay = 1, churn = 9), probability = TRUE)
  both <- run_briefly(weighted, rotated, loss = c("accuracy", "log_loss"))
  expect_equal(baseline_loss(both)[[1]], mean(fitted(weighted) == d$two))
})

test_that("ksvm is scored by its training error", {
  needs("kernlab")
  withr::local_seed(1)
  fit <- function(...) kernlab::ksvm(..., kpar = list(sigma = 0.5))
  for (type in c("C-svc", "nu-svc", "C-bsvc", "spoc-svc", "kbb-svc")) {
    for (formula in c(two ~ a + b, three ~ a + b)) {
      model <- fit(formula, d, type = type)
      expect_own_score(kernlab::error(model), model, rotated, engines = "auto")
    }
  }
  coded <- fit(x, 5 - 3 * d$event, type = "C-svc")
  expect_own_score(kernlab::error(coded), coded, x, 5 - 3 * d$event)
  weighted <- fit(two ~ a + b, d, class.weights = c(stay = 1, churn = 9), prob.model = TRUE)
  expect_own_score(kernlab::error(weighted), weighted, rotated, loss = "error_rate")
  # The library reports its error on the standardised outcome.
  for (type in c("eps-svr", "nu-svr", "eps-bsvr")) {
    model <- fit(log(y) ~ a + b, d, type = type)
    expect_own_score(kernlab::error(model) * var(log(d$y)), model, d, engines = "auto")
  }
})

test_that("decision values favour the right class, whichever comes first", {
  needs("e1071", "kernlab")
  withr::local_seed(1)
  for (first in 0:1) {
    data <- d[order(d$event != first), ]
    fit <- function(...) kernlab::ksvm(..., kpar = list(sigma = 0.5))
    models <- c(
      list(e1071::svm(two ~ a + b, data), fit(event ~ a + b, data, type = "C-svc")),
      lapply(c("C-svc", "nu-svc", "C-bsvc"), function(type) fit(two ~ a + b, data, type = type))
    )
    for (model in models) {
      expect_gt(baseline_loss(run_briefly(model, rotated, loss = "auc")), 0.75)
    }
  }
  for (type in c("spoc-svc", "kbb-svc")) {
    model <- fit(two ~ a + b, d, type = type)
    expect_error(run_briefly(model, d, loss = "auc"), class = "pfi_error_method")
  }
})
