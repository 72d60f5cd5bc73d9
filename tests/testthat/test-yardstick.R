needs("yardstick", "nnet")
train <- mixed_data(200)
test <- mixed_data(seed = 2)
permutations <- some_permutations(nrow(test))
weights <- replace(test$b, 1:5, 0)

tweaked <- function(name, tweaks) {
  metric <- getExportedValue("yardstick", name)
  if (length(tweaks) == 0) metric else do.call(yardstick::metric_tweak, c(name, metric, tweaks))
}

# `cases` are lists of a metric's name and its tweaks. `predict` takes the data and a case.
expect_yardstick <- function(model, y, cases, predict, w = NULL, in_core = TRUE) {
  losses <- lapply(cases, function(case) tweaked(case[[1]], case[-1]))
  result <- pfi_importance(model, test, y, loss = losses, permutations = permutations, weights = w)
  expect_identical(is.na(result$std_error), rep(!in_core, nrow(result)))
  for (position in seq_along(cases)) {
    case <- cases[[position]]
    own <- function(X) {
      arguments <- c(list(y, predict(X, case), case_weights = w), case[-1])
      suppressWarnings(do.call(getExportedValue("yardstick", paste0(case[[1]], "_vec")), arguments))
    }
    after <- apply(permutations, 2, function(donors) own(replace(test, "a", test$a[donors])))
    sign <- if (attr(losses[[position]], "direction") == "maximize") -1 else 1
    baseline <- own(test)
    expect_equal(
      c(baseline_loss(result)[[position]], result$importance[result$feature == "a"][position]),
      c(baseline, sign * (mean(after) - baseline)),
      tolerance = 1e-10,
      label = toString(case)
    )
  }
}

crossed <- function(names, ...) {
  grid <- expand.grid(name = names, ..., stringsAsFactors = FALSE)
  c(lapply(names, list), lapply(seq_len(nrow(grid)), function(row) as.list(grid[row, ])))
}

rates <- c("sens", "spec", "precision", "ppv", "npv", "f_meas", "bal_accuracy", "j_index")
rates <- c(rates, "sensitivity", "specificity", "recall", "detection_prevalence")
areas <- c("roc_auc", "pr_auc", "average_precision", "gain_capture")

test_that("class metrics equal yardstick's, with every estimator", {
  for (outcome in c("two", "three")) {
    model <- nnet::multinom(reformulate(c("a", "f"), outcome), train, trace = FALSE)
    y <- rotate_levels(test[[outcome]])
    cases <- c(
      crossed(rates, estimator = c("macro", "macro_weighted", "micro")),
      crossed(c(rates, "kap", "mcc", "accuracy"), event_level = "second")[-seq_along(rates)],
      list(list("f_meas", beta = 2))
    )
    classes <- function(X, case) factor(predict(model, X), levels(y))
    expect_yardstick(model, y, cases, classes, weights)
  }
})

test_that("ranking metrics equal yardstick's, with ties and with or without weights", {
  needs("rpart")
  two <- rpart::rpart(two ~ a + f, train)
  three <- rpart::rpart(three ~ a + f, train)
  y <- rotate_levels(test$three)
  for (w in list(NULL, weights)) {
    expect_yardstick(two, test$two, crossed(areas, event_level = "second"), w = w, \(X, case) {
      predict(two, X)[, 1 + length(case$event_level)]
    })
    cases <- c(crossed(areas, estimator = c("macro", "macro_weighted")), "roc_aunu", "roc_aunp")
    expect_yardstick(three, y, lapply(cases, as.list), \(X, case) predict(three, X)[, levels(y)], w)
  }
})

test_that("numeric metrics equal yardstick's", {
  model <- lm(y ~ a + f, train)
  cases <- list(list("rsq"), list("mape"), list("huber_loss"), list("huber_loss", delta = 0.3))
  expect_yardstick(model, test$y, cases, function(X, case) predict(model, X), weights)
})

test_that("other tweaks are left to yardstick", {
  model <- nnet::multinom(three ~ a + f, train, trace = FALSE)
  cases <- list(list("kap", weighting = "quadratic"), list("npv", prevalence = 0.1))
  expect_yardstick(model, test$three, cases, function(X, case) predict(model, X), in_core = FALSE)
  two <- glm(two ~ a + f, binomial, train)
  cases <- list(
    list("pr_auc", na_rm = FALSE),
    list("pr_auc", na_rm = FALSE, event_level = "second")
  )
  expect_yardstick(two, test$two, cases, in_core = FALSE, function(X, case) {
    abs(is.null(case$event_level) - predict(two, X, type = "response"))
  })
  score <- function(...) pfi_importance(model, test, loss = tweaked("sens", list(...)))
  expect_error(score(estimator = "median"), "median")
  expect_error(score(estimator = "binary"), "binary", class = "pfi_error_loss")
})

test_that("a permutation that leaves no predicted event scores 0", {
  X <- data.frame(a = c(1, 0, 0, 0), b = c(1, 0, 0, 0))
  y <- factor(c("hit", "miss", "miss", "miss"))
  both <- function(model, X) factor(ifelse(X$a + X$b == 2, "hit", "miss"), levels(y))
  losses <- lapply(c("precision", "ppv", "f_meas", "mcc"), tweaked, NULL)
  result <- pfi_importance(list(), X, y, method = both, loss = losses, permutations = cbind(4:1))
  expect_equal(result$importance, rep(1, 8))
})

test_that("an average leaves out a class that is never predicted, as yardstick does", {
  X <- data.frame(a = c("p", "q", "q", "p", "q", "q"))
  y <- factor(c("p", "q", "r", "r", "p", "q"))
  predicted <- function(model, X) factor(X$a, levels(y))
  losses <- list(yardstick::f_meas, "f1")
  expect_equal(
    baseline_loss(pfi_importance(list(), X, y, method = predicted, loss = losses)),
    c(f_meas = suppressWarnings(yardstick::f_meas_vec(y, predicted(NULL, X))), f1 = 7 / 18)
  )
})

test_that("a first-class event keeps the order of tiny probabilities of the second", {
  X <- data.frame(p = c(1e-40, 1e-30, 1e-20, 0.9))
  result <- pfi_importance(
    list(),
    X,
    c(0, 0, 1, 1),
    method = function(model, X) X$p,
    loss = yardstick::average_precision
  )
  expect_equal(baseline_loss(result), 1, ignore_attr = TRUE)
})
