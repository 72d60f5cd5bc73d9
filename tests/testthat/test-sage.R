train <- withr::with_seed(1, {
  a <- rnorm(300)
  data <- data.frame(
    a,
    b = a + rnorm(300),
    c = runif(300),
    f = factor(sample(c("u", "v", "w"), 300, TRUE))
  )
  transform(data, y = a * c + b + (f == "v") + rnorm(300, sd = 0.5))
})
test <- train[261:300, ]
train <- train[1:260, ]
X <- test[1:4]
labelled <- function(data) transform(data, y = cut(data$y, c(-Inf, 0, 1, Inf), c("x", "y", "z")))
binary <- function(data) transform(data, y = factor(data$y > 0.3))

sage <- function(model, data = test, ..., random_state = 1) {
  suppressMessages(sage_importance(model, data, ..., random_state = random_state))
}

# Exact values on both engines against the definition.
expect_enumeration <- function(
  model,
  predict,
  X = test[1:4],
  y = test$y,
  reference = plain_mse,
  ...,
  weights = NULL,
  tolerance = 1e-9
) {
  expected <- enumerate_sage(predict, X, y, reference, weights = weights %||% rep(1, nrow(X)))
  for (engine in c("native", "predict")) {
    result <- sage(model, X, y, ..., weights = weights, n_orderings = Inf, engine = engine)
    expect_equal(
      result$importance[match(colnames(X), result$feature)],
      expected,
      tolerance = tolerance
    )
    expect_equal(result$mc_error, numeric(ncol(X)))
  }
}

test_that("separable models equal the enumeration", {
  for (formula in c(y ~ ., y ~ a * c * f + poly(b, 2))) {
    model <- lm(formula, train)
    expect_enumeration(model, function(X) predict(model, X))
    expect_enumeration(
      model,
      function(X) predict(model, X),
      reference = function(y, p) sqrt(plain_mse(y, p)),
      loss = "rmse"
    )
    expect_enumeration(
      model,
      function(X) predict(model, X),
      reference = function(y, p) plain_mse(y, p) / plain_mse(y, mean(y)),
      loss = "r2"
    )
    model <- glm(formula, binomial, binary(transform(train, y = y + 2 * sin(1:260))))
    expect_enumeration(
      model,
      function(X) predict(model, X, type = "response"),
      y = binary(test)$y,
      reference = plain_log_loss
    )
    model <- glm(formula, poisson, transform(train, y = round(exp(y / 2))))
    expect_enumeration(
      model,
      function(X) predict(model, X, type = "response"),
      y = round(exp(test$y / 2))
    )
  }
})

test_that("networks and kernel machines equal the enumeration", {
  needs("nnet", "e1071")
  withr::local_seed(1)
  model <- nnet::nnet(y ~ ., labelled(train), size = 2, decay = 0.1, trace = FALSE)
  expect_enumeration(
    model,
    function(X) predict(model, X),
    y = labelled(test)$y,
    reference = plain_log_loss
  )
  for (kernel in c("radial", "polynomial")) {
    model <- e1071::svm(y ~ ., train, kernel = kernel, coef0 = 1)
    expect_enumeration(model, function(X) predict(model, X))
  }
  # Classes are averaged as votes.
  model <- e1071::svm(y ~ ., labelled(train))
  votes <- function(X) outer(as.integer(predict(model, X)), 1:3, "==") + 0
  wrong <- function(y, shares) mean(max.col(round(shares, 9), "first") != as.integer(y))
  expect_enumeration(model, votes, y = labelled(test)$y, reference = wrong)
})

test_that("trees equal the enumeration, with missing values and weights", {
  needs("ranger", "lightgbm")
  withr::local_seed(1)
  gappy <- replace(X, cbind(1:6, 1:2), NA)
  forest <- ranger::ranger(
    y ~ .,
    replace(train, cbind(1:30, 1:2), NA),
    num.trees = 5,
    num.threads = 1
  )
  own <- function(X) predict(forest, X, num.threads = 1)$predictions
  expect_enumeration(forest, own, gappy)
  weights <- rep(c(0, 1, 2.5, 4), 10)
  weighted <- function(y, p) weighted.mean((y - p)^2, weights)
  expect_enumeration(forest, own, reference = weighted, weights = weights)

  forest <- ranger::ranger(
    y ~ .,
    labelled(train),
    num.trees = 5,
    probability = TRUE,
    respect.unordered.factors = "partition",
    num.threads = 1
  )
  expect_enumeration(forest, own, y = labelled(test)$y, reference = plain_log_loss)

  data <- lightgbm::lgb.Dataset(data.matrix(train[1:4]), label = train$y > 0.3)
  booster <- lightgbm::lgb.train(
    list(objective = "binary", num_threads = 1),
    data,
    10,
    verbose = -1
  )
  expect_enumeration(
    booster,
    function(X) predict(booster, X),
    data.matrix(X),
    as.integer(test$y > 0.3),
    plain_log_loss
  )
  expect_enumeration(
    booster,
    function(X) predict(booster, X),
    data.matrix(X),
    as.integer(test$y > 0.3),
    function(y, p) -roc_auc_score(y, round(p, 12)),
    loss = "auc"
  )
})

test_that("values agree with sage-importance, within its Monte Carlo error", {
  python <- python_answers()$sage
  train <- data.frame(python$X_train, y = python$y_train)
  test <- data.frame(python$X, y = python$y)
  expect_agreement <- function(theirs, model, data = test, ...) {
    ours <- sage(model, data, n_orderings = Inf, ...)$importance
    expect_length(ours, length(theirs$values))
    expect_lt(max(abs(ours - theirs$values) / theirs$std), 3)
  }
  expect_agreement(python$linear, lm(y ~ ., train))
  expect_agreement(python$logistic, glm(y > 0 ~ ., binomial, train))
  crossed <- function(data) transform(data, y = y + 2 * X1 * X3)
  model <- lm(y ~ . + X1:X3, crossed(train))
  expect_agreement(python$interaction, model, crossed(test))
  groups <- list(pair = 1:2, third = 3, fourth = 4)
  expect_agreement(python$groups, model, crossed(test), features_groups = groups)
})

test_that("many rows and little memory change nothing", {
  needs("ranger")
  forest <- ranger::ranger(y ~ ., train[1:60, ], num.trees = 4, seed = 1, num.threads = 1)
  run <- function(model, ...) as.data.frame(sage(model, train[61:260, ], n_orderings = 5, ...))
  for (model in list(forest, lm(y ~ .^2, test))) {
    for (size in c(Inf, 23)) {
      native <- run(model, n_background = size, n_jobs = 1)
      expect_identical(run(model, n_background = size, n_jobs = 3), native)
      expect_equal(run(model, n_background = size, engine = "predict"), native, tolerance = 1e-9)
      withr::with_options(list(pfi.memory_mb = 0.02), {
        expect_equal(run(model, n_background = size), native, tolerance = 1e-9)
      })
    }
  }
})

test_that("an additive model has the closed form, for any number of features", {
  data <- withr::with_seed(1, as.data.frame(matrix(rnorm(4000), 100) + rnorm(100)))
  model <- lm(V1 ~ ., data[1:60, ])
  terms <- predict(model, data[61:100, ], type = "terms")
  expected <- drop(cov(2 * data$V1[61:100] - rowSums(terms), terms)) * 39 / 40
  result <- sage(model, data[61:100, ], n_orderings = Inf)
  expect_equal(result$importance, unname(expected), tolerance = 1e-9)
  expect_output(print(result), "all orderings (exact), all rows as background", fixed = TRUE)
  expect_error(
    sage(model, data[61:100, ], loss = "mae", n_orderings = Inf),
    "at most 15, not 39",
    class = "pfi_error_limit"
  )
})

test_that("values add up, whatever the orderings, and groups share as one", {
  model <- lm(y ~ .^3, train)
  predicted <- predict(model, test)
  result <- sage(model, loss = "mae", n_orderings = 3)
  expect_equal(
    sum(result$importance),
    mean(abs(test$y - mean(predicted)) - abs(test$y - predicted))
  )
  groups <- list(both = c("b", "a"), c = "c", f = "f")
  expected <- enumerate_sage(function(X) predict(model, X), X, test$y, plain_mse, groups)
  expect_equal(sage(model, features_groups = groups, n_orderings = Inf)$importance, expected)
  expect_error(
    sage(model, features_groups = list(u = c("a", "b"), v = "b")),
    "overlap",
    class = "pfi_error_argument"
  )
})

test_that("a value depends on neither the features and losses asked for, nor the column order", {
  model <- lm(y ~ .^3, train)
  all <- sage(model, loss = "mae")
  expect_equal(
    sage(model, loss = "mae", features_groups = c("f", "b"))$importance,
    all$importance[c(4, 2)]
  )
  both <- sage(model, loss = c("mse", "mae"))
  expect_equal(both$importance[both$loss == "mae"], all$importance)
  by_function <- function(data) {
    result <- sage(model, data, "y", method = function(model, X) predict(model, X), loss = "mae")
    result$importance[match(all$feature, result$feature)]
  }
  expect_equal(by_function(rev(test)), all$importance)
})

test_that("a feature that the model never reads scores exactly 0", {
  model <- lm(y ~ a * c + f, train)
  for (method in list(NULL, function(model, X) predict(model, X))) {
    for (count in list(NULL, 6, Inf)) {
      result <- sage(
        model,
        y = "y",
        method = method,
        loss = "mae",
        features_groups = c("a", "b"),
        n_orderings = count,
        n_background = 15
      )
      expect_identical(unlist(result[2, scale_columns], use.names = FALSE), numeric(5))
      expect_gt(result$importance[1], 0)
    }
  }
})

test_that("mc_error is the spread over seeds, from orderings and from a sampled background", {
  model <- lm(y ~ .^3, train)
  for (setting in list(list(n_orderings = 12), list(n_orderings = Inf, n_background = 60))) {
    runs <- lapply(1:60, function(seed) {
      rlang::inject(sage(model, train, loss = "mae", !!!setting, random_state = seed))
    })
    spread <- apply(sapply(runs, `[[`, "importance"), 1, sd)
    ratio <- sqrt(rowMeans(sapply(runs, `[[`, "mc_error")^2)) / spread
    expect_true(all(ratio > 0.7 & ratio < 1.6), info = toString(ratio))
  }
})

test_that("the default stops once the ranking is settled, and says how it ran", {
  result <- suppressWarnings(sage(glm(y ~ ., binomial, binary(test)), binary(train)))
  expect_output(print(result), "[0-9]+ orderings, a sample of 100 rows as background")
  expect_lt(glance(result)$n_orderings, limits$orderings)
  # The three features are worth the same, and each ordering gives all to one of them.
  cube <- expand.grid(a = c(-1, 1), b = c(-1, 1), c = c(-1, 1))[rep(1:8, 3), ]
  product <- function(model, X) X$a * X$b * X$c
  result <- sage(NULL, cube, product(NULL, cube), method = product)
  expect_identical(glance(result)$n_orderings, limits$orderings)
  expect_output(print(result), "has not\\s+settled")
  expect_output(
    print(sage(NULL, cube, product(NULL, cube), method = product, n_orderings = 2)),
    "No intervals: the error"
  )
})

test_that("an offset stays with its row, and mixed or batch-dependent terms are called", {
  counts <- function(data) transform(data, y = round(exp(y / 2) * 3 * c))
  model <- glm(y ~ a + b + f + offset(log(c)), poisson, counts(train))
  expected <- enumerate_sage(
    function(X) predict(model, X, type = "response"),
    X,
    counts(test)$y,
    plain_mse,
    c("a", "b", "f")
  )
  for (engine in c("native", "predict")) {
    expect_equal(sage(model, counts(test), n_orderings = Inf, engine = engine)$importance, expected)
  }
  for (formula in c(y ~ I(a * c) + b + f, y ~ a + I(b - mean(b)) + c + f)) {
    model <- lm(formula, train)
    result <- sage(model, n_orderings = Inf)
    expect_engine(result, "predict")
    expect_equal(
      result$importance,
      enumerate_sage(function(X) predict(model, X), X, test$y, plain_mse, result$feature)
    )
  }
})

test_that("a learner is cross-fitted, and losses written in R work", {
  result <- sage(linear_learner, train, "y", keep_rows = TRUE)
  expect_output(print(result), "5 folds, all orderings")
  expect_true(all(is.na(result$ratio)) && result$conf_low[result$feature == "b"] > 0)
  model <- lm(y ~ .^2, train)
  expect_equal(
    sage(model, loss = function(y, p) abs(y - p), n_background = 20)[scale_columns],
    sage(model, loss = "mae", n_background = 20)[scale_columns],
    ignore_attr = TRUE
  )
})

test_that("bad arguments are refused", {
  model <- lm(y ~ ., train)
  expect_error(SAGE(model, n_orderings = 0), "n_orderings", class = "pfi_error_argument")
  expect_error(SAGE(model, n_background = 1), "n_background", class = "pfi_error_argument")
  expect_error(sage(model, strata = "f"), "strata", class = "pfi_error_argument")
})
