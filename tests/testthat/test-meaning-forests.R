d <- outcome_data()
n <- nrow(d)
x <- d[c("a", "b")]
held <- rep(c(FALSE, TRUE), length.out = n)
rotated <- transform(d, two = rotate_levels(two), three = rotate_levels(three))

# The sum of the losses of a tree's training rows, as its table of errors has it.
tree_error <- function(tree) tree$cptable[nrow(tree$cptable), "rel error"] * tree$frame$dev[1]

test_that("rpart is scored by its own error, with its exposure or offset", {
  needs("rpart")
  fit <- function(...) rpart::rpart(..., data = d, xval = 0)
  check <- function(tree, ...) {
    expect_own_score(tree_error(tree) / n, tree, rotated, ..., engines = both_engines)
  }
  check(fit(log(y) ~ a + b))
  check(fit(y ~ a + offset(b)))
  check(fit(three ~ a + b), loss = "error_rate")
  check(fit(event ~ a + b, method = "class"), loss = "error_rate")
  rates <- c(
    count ~ a + b,
    cbind(exposure, count) ~ a + b,
    count ~ a + b + offset(log(exposure)),
    cbind(sqrt(exposure), count) ~ a + b + offset(log(exposure) / 2),
    survival::Surv(exposure, event) ~ a + b
  )
  for (formula in rates) {
    result <- check(fit(formula, method = "poisson"), loss = "poisson_deviance")
    expect_setequal(result$feature, c("a", "b"))
  }
  tree <- fit(cbind(exposure, count) ~ a + b, method = "poisson")
  expect_own_score(tree_error(tree) / n, tree, d, "count", loss = "poisson_deviance")
  expect_error(run_briefly(tree, x, d$count), class = "pfi_error_offset")
})

test_that("rpart's classes follow its loss matrix, whatever other loss is asked for", {
  needs("rpart")
  costs <- matrix(c(0, 8, 1, 0), 2)
  tree <- rpart::rpart(two ~ a + b, d, parms = list(loss = costs), xval = 0)
  cost <- function(y, prediction) costs[cbind(y, prediction)]
  expect_own_score(tree_error(tree) / n, tree, rotated, loss = cost)
  wrong <- mean(tree$frame$yval[tree$where] != tree$y)
  for (engine in both_engines) {
    result <- run_briefly(tree, rotated, loss = c("error_rate", "brier"), engine = engine)
    expect_equal(baseline_loss(result)[[1]], wrong)
  }
})

test_that("rpart has probabilities when a class is missing from training", {
  needs("rpart")
  for (absent in levels(d$three)) {
    rest <- d[d$three != absent, ]
    tree <- rpart::rpart(three ~ a + b, rest, xval = 0)
    counts <- table(tree$where, rest$three)
    own <- -sum(counts * log(proportions(counts, 1)), na.rm = TRUE) / nrow(rest)
    expect_own_score(own, tree, rest, engines = both_engines)
  }
})

test_that("a user-written rpart method is not guessed to take its offset as a rate", {
  needs("rpart")
  tree <- rpart::rpart(y ~ a + offset(b), d, xval = 0)
  tree$method <- "user"
  expect_error(run_briefly(tree, d), "method = function", class = "pfi_error")
})

# With `holdout`, every tree predicts the rows of weight 0, so ranger's error is a test error.
held_out_ranger <- function(...) {
  call <- match.call()
  call[[1]] <- quote(ranger::ranger)
  settings <- list(holdout = TRUE, case.weights = +!held, num.threads = 1, seed = 1)
  # An odd number of trees leaves no ties between two classes.
  eval(as.call(c(as.list(call), settings, num.trees = 15)), parent.frame())
}

test_that("ranger is scored by its own error on held-out rows", {
  needs("ranger", "survival")
  check <- function(forest, ...) {
    expect_own_score(forest$prediction.error, forest, rotated[held, ], ...)
  }
  check(held_out_ranger(y ~ a + b, d))
  check(held_out_ranger(log(y) ~ a + b, d))
  check(held_out_ranger(data = d, "log(y) ~ a + b"))
  check(held_out_ranger(as.formula("log(y) ~ a + b"), d))
  check(held_out_ranger(form = log(y) ~ a + b, data = d))
  check(held_out_ranger(dependent.variable.name = "y", data = d[c("a", "b", "y")]))
  check(held_out_ranger(two ~ a + b, d, class.weights = c(1, 9)))
  check(held_out_ranger(factor(y > 3) ~ a + b, d))
  check(held_out_ranger(event ~ a + b, d, classification = TRUE))
  check(held_out_ranger(x = x, y = d$event == 1), y = "event")
  check(held_out_ranger(two ~ a + b, d, probability = TRUE), loss = "brier")
  for (code in list(d$event, 1 - d$event)) {
    check(held_out_ranger(x = x, y = code, probability = TRUE), y = code[held], loss = "brier")
  }
  shortfall <- function(y, prediction) (1 - prediction[cbind(seq_along(y), y)])^2
  forest <- held_out_ranger(three ~ a + b, d, probability = TRUE)
  check(forest, loss = shortfall, method = "predict_proba")

  forest <- held_out_ranger(survival::Surv(time, status == 1) ~ a + b, d)
  expect_own_score(1 - forest$prediction.error, forest, d[held, ], engines = "auto")
  columns <- d[c("a", "b", "time", "status")]
  forest <- held_out_ranger(
    dependent.variable.name = "time",
    status.variable.name = "status",
    data = columns
  )
  expect_own_score(1 - forest$prediction.error, forest, d[held, ], engines = "auto")
})

test_that("a ranger formula that is out of sight is never looked up or guessed", {
  needs("ranger", "survival")
  formula <- y ~ a + b
  plain <- held_out_ranger(formula, d)
  formula <- log(y) ~ a + b
  logged <- held_out_ranger(formula, d)
  expect_own_score(plain$prediction.error, plain, d[held, ])
  expect_error(run_briefly(logged, d[held, ]), class = "pfi_error_scale")
  expect_own_score(logged$prediction.error, logged, d[held, ], log(d$y[held]))

  formula <- survival::Surv(time, status == 0) ~ a + b
  expect_error(run_briefly(held_out_ranger(formula, d), d), class = "pfi_error_outcome")
})

test_that("a quantile forest gives each loss its own quantile", {
  needs("ranger")
  withr::local_seed(1)
  forest <- ranger::ranger(y ~ a + b, d[!held, ], num.trees = 20, quantreg = TRUE, num.threads = 1)
  test <- d[held, ]
  residuals <- test$y - predict(forest, test, type = "quantiles", quantiles = 0.9)$predictions
  own <- c(
    mean(residuals * (0.9 - (residuals < 0))),
    mean((test$y - predict(forest, test)$predictions)^2)
  )
  expect_own_score(own, forest, test, loss = list(pinball_loss(0.9), "mse"))
})

test_that("MDA scores only the held-out rows of a holdout forest", {
  needs("ranger")
  # `b` matters only in the rows that train.
  data <- transform(outcome_data(600), y = a + 2 * (seq_along(a) > 300) * b)
  forest <- ranger::ranger(
    y ~ a + b,
    data,
    num.trees = 100,
    holdout = TRUE,
    case.weights = rep(0:1, each = 300),
    keep.inbag = TRUE,
    importance = "permutation",
    num.threads = 1,
    seed = 1
  )
  result <- importance(MDA(forest, random_state = 1), data)
  expect_lt(max(abs(result$importance - forest$variable.importance[result$feature])), 0.15)
})

test_that("randomForest is scored by its own test-set error, under its cutoffs", {
  needs("randomForest")
  withr::local_seed(1)
  fit <- function(y, ...) {
    randomForest::randomForest(
      x[!held, ],
      y[!held],
      x[held, ],
      y[held],
      21,
      keep.forest = TRUE,
      ...
    )
  }
  forest <- fit(d$y)
  expect_own_score(forest$test$mse[21], forest, x[held, ], d$y[held], engines = both_engines)
  # The library's own test corrects the bias otherwise than its predict(), which is what users get.
  forest <- fit(d$y, corr.bias = TRUE)
  own <- plain_mse(d$y[held], predict(forest, x[held, ]))
  expect_own_score(own, forest, x[held, ], d$y[held], engines = both_engines)
  forests <- list(
    fit(d$two),
    fit(d$two, classwt = c(1, 9)),
    fit(d$two, cutoff = c(churn = 0.13, stay = 0.87)),
    fit(d$three, cutoff = c(0.71, 0.17, 0.12))
  )
  for (forest in forests) {
    y <- rotate_levels(if (nlevels(forest$y) == 2) d$two else d$three)[held]
    own <- forest$test$err.rate[21, 1]
    expect_own_score(own, forest, x[held, ], y, loss = "error_rate", engines = both_engines)
  }
  logged <- randomForest::randomForest(
    log(y) ~ a + b,
    d[!held, ],
    xtest = x[held, ],
    ytest = log(d$y[held]),
    ntree = 21,
    keep.forest = TRUE
  )
  expect_own_score(logged$test$mse[21], logged, d[held, ])
})

test_that("randomForest's `cutoff` option replaces the fitted one", {
  needs("randomForest")
  withr::local_seed(1)
  forest <- randomForest::randomForest(two ~ a + b, d[!held, ], ntree = 21)
  for (cutoff in list(c(0.87, 0.13), c(churn = 0.13, stay = 0.87))) {
    own <- mean(predict(forest, d[held, ], cutoff = cutoff) != d$two[held])
    model <- model_options(forest, cutoff = cutoff)
    expect_own_score(own, model, d[held, ], loss = "error_rate", engines = both_engines)
  }
  for (cutoff in list(0.5, c(0, 1), c(stay = 0.5, leave = 0.5))) {
    expect_error(run_briefly(model_options(forest, cutoff = cutoff), d), "for each class")
  }
})

test_that("combined forests are scored as one, out of bag too", {
  needs("randomForest")
  withr::local_seed(1)
  for (y in list(d$y, d$two)) {
    grow <- function(trees, ...) {
      randomForest::randomForest(x, y, ntree = trees, importance = TRUE, keep.inbag = TRUE, ...)
    }
    forest <- randomForest::combine(grow(40), grow(61, maxnodes = 8))
    loss <- if (is.factor(y)) plain_error else plain_mse
    name <- if (is.factor(y)) "error_rate" else "mse"
    expect_own_score(loss(y, predict(forest, x)), forest, x, y, loss = name, engines = both_engines)
    own <- randomForest::importance(forest, type = 1, scale = FALSE)
    result <- importance(MDA(forest, random_state = 1), x, y)
    expect_equal(result$importance, unname(own[result$feature, ]), tolerance = 0.1)
  }
})
