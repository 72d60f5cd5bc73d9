train <- mixed_data(200)
test <- mixed_data(seed = 2)
curved <- function(estimator, X) X$a * X$b + sin(X$k) * (X$f == "u") + as.integer(X$o)

test_that("results equal the definition, for features, groups and weights", {
  permutations <- some_permutations(nrow(test), 7)
  X <- test[mixed_features]
  own <- function(X) curved(NULL, X)
  score <- function(...) {
    pfi_importance(NULL, X, test$y, method = curved, permutations = permutations, ...)
  }
  expect_equal(
    score()$importance,
    brute_force(own, X, test$y, plain_mse, permutations),
    tolerance = 1e-10
  )

  groups <- list(late = c("o", "a"), overlapping = c(1, 4), single = "k")
  result <- score(features_groups = groups, loss = "mae", weights = test$b)
  weighted <- function(y, prediction) weighted.mean(abs(y - prediction), test$b)
  expect_identical(result$feature, names(groups))
  expect_equal(
    result$importance,
    brute_force(own, X, test$y, weighted, permutations, groups),
    tolerance = 1e-10
  )
  expect_equal(result$ratio, 1 + result$importance / weighted(test$y, own(X)))
})

test_that("a linear model's importance is 2 b^2 Var(x)", {
  data <- transform(train, y = 3 * a - b)
  model <- lm(y ~ a + b, data)
  expected <- 2 * c(9, 1) * c(var(data$a), var(data$b)) * 199 / 200
  for (engine in c("native", "predict")) {
    exact <- pfi_importance(model, data, n_permutations = Inf, engine = engine)
    expect_equal(exact$importance, expected, tolerance = 1e-10)
    expect_identical(exact$mc_error, c(0, 0))
    sampled <- pfi_importance(model, data, random_state = 1, engine = engine)
    expect_lt(max(abs(sampled$importance - expected) / sampled$mc_error), 4)
  }
})

test_that("results agree with hidimstat and scikit-learn", {
  python <- python_answers()$importances
  train <- data.frame(python$X_train, y = python$y_train)
  test <- data.frame(python$X, y = python$y)
  exact <- function(model, ...) pfi_importance(model, test, n_permutations = Inf, ...)$importance
  linear <- lm(y ~ ., train)
  expect_equal(exact(linear), python$pfi, tolerance = 5e-3)
  expect_equal(exact(linear), python$sklearn, tolerance = 5e-3)
  expect_equal(
    exact(linear, features_groups = list(pair = 1:2, rest = 3:4)),
    python$pfi_groups,
    tolerance = 5e-3
  )
  expect_equal(exact(glm(y > 0 ~ ., binomial, train)), python$pfi_log_loss, tolerance = 5e-3)
})

test_that("the verbs agree with the one call", {
  model <- lm(y ~ a + f, train)
  method <- PFI(model, random_state = 1)
  expected <- pfi_importance(model, test, "y", random_state = 1)
  expect_identical(importance(method, test), expected)
  expect_identical(importance(fit(method, train[mixed_features], train$y), test, test$y), expected)
  expect_identical(fit_importance(method, test, "y"), expected)
  expect_named(
    expected,
    c(
      c("feature", "loss", "importance", "ratio", "mc_error", "std_error"),
      c("conf_low", "conf_high", "ratio_low", "ratio_high")
    )
  )
})

test_that("a feature's result depends on neither threads, batches nor the other features", {
  score <- function(...) {
    pfi_importance(NULL, test[mixed_features], test$y, method = curved, random_state = 1, ...)
  }
  expected <- score(n_jobs = 1)
  expect_identical(score(n_jobs = 2), expected)
  expect_identical(score(features_groups = c("k", "a"))$importance, expected$importance[c(3, 1)])
  for (megabytes in c(0.01, 0.2)) {
    withr::local_options(pfi.memory_mb = megabytes)
    expect_identical(score(), expected)
  }
})

test_that("native results do not depend on threads, and hardly on the memory budget", {
  needs("ranger")
  data <- friedman(1500)
  other <- friedman(1500, seed = 2)
  for (model in list(ranger::ranger(y ~ ., other, num.trees = 8), lm(y ~ ., other))) {
    score <- function(...) {
      pfi_importance(model, data, n_permutations = 5, random_state = 1, engine = "native", ...)
    }
    expected <- score(n_jobs = 1)
    expect_identical(score(n_jobs = 2), expected)
    expect_equal(
      withr::with_options(list(pfi.memory_mb = 0.1), score()),
      expected,
      tolerance = 1e-12
    )
  }
})

test_that("data taller than a batch are predicted in parts", {
  tall <- withr::with_seed(1, linear_data(most_batch_rows + 999, c(1, 2)))
  sizes <- integer()
  own <- function(estimator, X) {
    sizes <<- c(sizes, nrow(X))
    X$x1 * X$x2
  }
  permutations <- some_permutations(nrow(tall), 2)
  result <- pfi_importance(NULL, tall, "y", method = own, permutations = permutations)
  expect_lte(max(sizes), most_batch_rows)
  expected <- brute_force(function(X) own(NULL, X), tall[1:2], tall$y, plain_mse, permutations)
  expect_equal(result$importance, expected, tolerance = 1e-10)
})

test_that("seeds work, and random_state leaves R's stream alone", {
  noisy <- function(estimator, X) 4 + X$a + rnorm(nrow(X))
  score <- function(...) pfi_importance(NULL, test[c("a", "b")], test$y, method = noisy, ...)
  expect_identical(withr::with_seed(1, score()), withr::with_seed(1, score()))
  expect_false(identical(score(random_state = 1)$importance, score(random_state = 2)$importance))
  withr::local_seed(1)
  before <- .Random.seed
  expect_identical(score(random_state = 1), score(random_state = 1))
  expect_identical(.Random.seed, before)
  expect_identical(score(random_state = 1)$importance[2], 0)
})

test_that("a feature that changes no prediction scores exactly zero", {
  X <- numeric_part(test)
  product <- function(estimator, X) 3 + X %*% c(0.1, 0.7, 0, 0, 0.3)
  expect_identical(pfi_importance(NULL, X, test$y, method = product)$importance[3:4], c(0, 0))
  constant <- function(estimator, X) rep(5, nrow(X))
  result <- pfi_importance(
    NULL,
    X,
    test$y,
    method = constant,
    weights = test$b,
    loss = c("mse", "rmse", "r2")
  )
  expect_identical(result$importance, rep(0, 15))
})

test_that("each distinct row and received value is predicted once", {
  predicted <- 0
  counting <- function(estimator, X) {
    predicted <<- predicted + nrow(X)
    3 + X$a + as.integer(X$two)
  }
  pfi_importance(NULL, test, "y", method = counting, features_groups = "two")
  # The untouched rows, the probe, and each row with the other class.
  expect_lte(predicted, 3 * nrow(test) + 2)
})

test_that("a model that looks at the whole batch gets whole copies", {
  permutations <- some_permutations(nrow(test))
  model <- lm(y ~ I(a - mean(a)) + rank(b) + f, train)
  expected <- brute_force(
    function(X) predict(model, X),
    test,
    test$y,
    plain_mse,
    permutations,
    c("a", "b", "f")
  )
  expect_equal(
    pfi_importance(model, test, permutations = permutations)$importance,
    expected,
    tolerance = 1e-10
  )
})

test_that("exact importance is the mean over all pairs, on every engine", {
  needs("ranger", "gbm")
  small <- mixed_data(30, seed = 3)
  formula <- y ~ a + b + k + f + o
  models <- list(
    lm(formula, train),
    ranger::ranger(formula, train, num.trees = 5),
    gbm::gbm(formula, "gaussian", train, interaction.depth = 2)
  )
  groups <- list(a = "a", f = "f", pair = c("b", "k"))
  for (model in models) {
    for (loss in list("mse", c("mae", "r2"), function(y, prediction) (y - prediction)^4)) {
      score <- function(...) {
        pfi_importance(model, small, loss = loss, weights = small$b, features_groups = groups, ...)
      }
      expected <- score(permutations = all_shifts(30), engine = "predict")
      for (engine in c("native", "predict")) {
        exact <- score(n_permutations = Inf, engine = engine)
        expect_equal(
          exact[c("importance", "std_error")],
          expected[c("importance", "std_error")],
          tolerance = 1e-9,
          ignore_attr = TRUE
        )
      }
    }
  }
  root <- pfi_importance(
    models[[1]],
    small,
    loss = c("mse", "rmse"),
    n_permutations = Inf,
    features_groups = "a"
  )
  baseline <- baseline_loss(root)[["mse"]]
  expect_equal(root$importance[2], sqrt(baseline + root$importance[1]) - sqrt(baseline))
  expect_error(
    pfi_importance(glm(two ~ a, binomial, train), small, loss = "auc", n_permutations = Inf),
    "auc",
    class = "pfi_error_loss"
  )
})

test_that("values move only within strata, on every engine", {
  needs("rpart")
  small <- mixed_data(40)
  small$site <- rep(c("p", "q"), c(10, 30))
  # Thirty shifts within each stratum pair its rows evenly.
  shifts <- rbind(all_shifts(10)[, rep(1:10, 3)], all_shifts(30) + 10L)
  for (model in list(lm(y ~ a + f, train), rpart::rpart(y ~ a + f, train, cp = 0))) {
    expected <- brute_force(
      function(X) predict(model, X),
      small,
      small$y,
      plain_mse,
      shifts,
      c("a", "f")
    )
    for (engine in c("native", "predict")) {
      score <- function(...) pfi_importance(model, small, engine = engine, ...)
      expect_equal(
        score(strata = "site", n_permutations = Inf)$importance,
        expected,
        tolerance = 1e-9
      )
      expect_warning(fixed <- score(strata = small$f), "f is const", class = "pfi_warning_strata")
      expect_identical(fixed$importance[2], 0)
    }
  }
})

test_that("batches shrink with the number of classes", {
  largest <- 0
  own <- function(estimator, X) {
    largest <<- max(largest, 200 * nrow(X))
    matrix(1 / 200, nrow(X), 200)
  }
  withr::local_options(pfi.memory_mb = 64)
  pfi_importance(NULL, data.frame(x = sin(1:400)), factor(rep(1:200, 2)), method = own)
  expect_lte(8 * largest, 64 * 2^20 / 8)
})
