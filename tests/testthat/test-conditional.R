train <- mixed_data(300)
test <- mixed_data(seed = 2)

test_that("on Strobl's design the methods converge to their known values", {
  withr::local_seed(1)
  slopes <- c(5, 5, 2, 0, -5, -5, -2, 0, 0, 0, 0, 0)
  data <- linear_data(40000, slopes, correlated = 4, noise = 0.5)
  truth <- function(estimator, X) as.matrix(X[1:12]) %*% slopes
  total <- c(3.3036, 3.3036, 0.5286, 0, 25, 25, 4)
  expect_close <- function(result, expected) {
    expect_lt(max(abs(result$importance[1:7] - expected) / (expected + 0.05)), 0.04)
  }
  expect_close(
    pfi_importance(NULL, data, "y", method = truth, n_permutations = 3),
    c(50, 50, 8, 0, 50, 50, 8)
  )
  conditional <- cfi_importance(NULL, data, "y", method = truth, n_permutations = 3)
  expect_close(conditional, 2 * total)
  expect_close(as_sobol(conditional, normalise = FALSE), total)
  refitted <- loco_importance(linear_learner, data, "y")
  expect_close(refitted, total)
  expect_equal(as_sobol(refitted)$conf_high, refitted$conf_high / glance(refitted)$constant)
  expect_error(as_sobol(as_sobol(refitted)), class = "pfi_error_argument")
})

test_that("CFI and LOCO agree with hidimstat", {
  python <- python_answers()$importances
  score <- function(method) {
    importance(fit(method, python$X_train, python$y_train), python$X, python$y)$importance
  }
  expect_equal(score(LOCO(linear_learner)), python$loco, tolerance = 1e-8)
  expect_equal(score(CFI(linear_learner, n_permutations = Inf)), python$cfi, tolerance = 0.02)
  least_squares <- CFI(
    linear_learner,
    n_permutations = Inf,
    imputation_model_continuous = linear_learner
  )
  expect_equal(score(least_squares), python$cfi, tolerance = 0.01)
})

test_that("a correlated null feature is rarely rejected, and real ones are found", {
  withr::local_seed(1)
  for (method in list(CFI, LOCO)) {
    rejected <- rowMeans(replicate(100, {
      draw <- function() linear_data(500, c(1, 0, 0.5), correlated = 2)
      importance(fit(method(linear_learner), draw(), "y"), draw(), "y")$p_value < 0.05
    }))
    expect_lte(rejected[2], 0.1)
    expect_gt(min(rejected[-2]), 0.95)
  }
})

# The columns that a predict function is given when `feature` is drawn, below the untouched ones.
drawn_rows <- function(X, feature, ...) {
  seen <- NULL
  spy <- function(estimator, X) {
    seen <<- X
    seq_len(nrow(X))
  }
  cfi_importance(
    NULL,
    X,
    seq_len(nrow(X)),
    method = spy,
    features_groups = feature,
    n_permutations = 1,
    random_state = 1,
    ...
  )
  seen
}

test_that("draws keep the type, the missing values and the dependence of a column", {
  withr::local_seed(1)
  x <- rnorm(1000)
  X <- data.frame(
    x,
    square = x^2 + rnorm(1000, sd = 0.2),
    count = rpois(1000, 30),
    flag = runif(1000) < 0.3,
    day = as.Date("2020-01-01") + 1:1000,
    gap = replace(rnorm(1000), 1:100, NA),
    text = sample(c("p", "q", NA), 1000, TRUE),
    same = 1
  )
  for (name in names(X)) {
    drawn <- drawn_rows(X, name)
    expect_identical(drawn[0, ], X[0, ])
    expect_identical(drawn[names(X) != name], X[names(X) != name])
    expect_identical(identical(drawn[[name]], X[[name]]), name == "same")
  }
  expect_identical(is.na(drawn_rows(X, "gap")$gap), is.na(X$gap))
  expect_lt(sd(drawn_rows(X, "square")$square - x^2), 0.25)
  side <- data.frame(x, side = factor(x + rnorm(1000, sd = 0.3) > 1))
  agreement <- function(side) mean((side == "TRUE") == (x > 1))
  expect_equal(agreement(drawn_rows(side, "side")$side), agreement(side$side), tolerance = 0.02)
})

test_that("the default sampler learns interactions and a changing spread", {
  withr::local_seed(1)
  X <- data.frame(a = rnorm(1500), b = rnorm(1500), c = rnorm(1500))
  product <- drawn_rows(cbind(X, x = X$a * X$b + rnorm(1500, sd = 0.2)), "x")$x
  expect_lt(sd(product - X$a * X$b), 0.26)
  sign <- drawn_rows(cbind(X, x = factor(X$a * X$b > 0)), "x")$x
  expect_gt(mean(sign == (X$a * X$b > 0)), 0.85)
  spread <- drawn_rows(cbind(X, x = exp(0.8 * X$a) * rnorm(1500)), "x")$x / exp(0.8 * X$a)
  expect_equal(as.vector(tapply(spread, X$a > 0, sd)), c(1, 1), tolerance = 0.15)
  expect_gt(feature_dependence(cbind(X, x = X$a * X$b))$r_squared[4], 0.9)
})

test_that("thousands of columns are screened", {
  withr::local_seed(1)
  X <- matrix(rnorm(200 * 5100), 200, dimnames = list(NULL, paste0("x", 1:5100)))
  X[, 1] <- X[, 4000] - X[, 5100] + rnorm(200, sd = 0.2)
  drawn <- drawn_rows(X, "x1")[, 1]
  expect_equal(sd(drawn - X[, 4000] + X[, 5100]), 0.2, tolerance = 0.2)
  expect_error(cluster_features(X), "5,000", class = "pfi_error_limit")
})

test_that("a user's learner can capture an interaction", {
  withr::local_seed(1)
  X <- data.frame(a = rnorm(400), b = rnorm(400))
  X$product <- X$a * X$b + rnorm(400, sd = 0.1)
  X$sign <- factor(X$a * X$b + rnorm(400, sd = 0.1) > 0)
  drawn <- drawn_rows(
    X,
    list(both = c("product", "sign")),
    imputation_model_continuous = function(X, y) lm(y ~ .^2, data.frame(X, y)),
    imputation_model_categorical = function(X, y) {
      suppressWarnings(glm(y ~ .^2, binomial, data.frame(X, y)))
    }
  )
  expect_lt(sd(drawn$product - X$a * X$b), 0.15)
  expect_gt(mean(drawn$sign == X$sign), 0.8)
})

test_that("CFI gives the same answer on every engine, column order and memory budget", {
  needs("ranger", "xgboost", "gbm")
  withr::local_seed(1)
  gappy <- mixed_data(missing = TRUE)
  formula <- y ~ a + b + k + f + o
  groups <- list(a = "a", f = "f", k = "k", mixed = c("o", "b"))
  agrees <- function(model, data, ...) {
    expect_native(model, data, "y", features_groups = groups, method_of = cfi_importance, ...)
  }
  agrees(lm(formula, train), test)
  agrees(lm(y ~ a + log(b) + k + f + o, train), test)
  agrees(lm(y ~ a + b + k + f + o + offset(log(b)), train), test, engine = "native and predict")
  agrees(ranger::ranger(formula, gappy, num.trees = 9), gappy)
  agrees(gbm::gbm(formula, "gaussian", gappy), gappy[1:40, ], n_permutations = Inf)
  agrees(
    xgboost::xgboost(numeric_part(train), train$y, nrounds = 9),
    cbind(numeric_part(gappy), y = gappy$y),
    tolerance = 1e-4
  )

  fitted <- fit(CFI(lm(formula, train), random_state = 1), train)
  expected <- importance(fitted, test)
  expect_equal(importance(fitted, transform(rev(test), f = rotate_levels(f))), expected)
  expect_equal(withr::with_options(list(pfi.memory_mb = 0.02), importance(fitted, test)), expected)
  expect_error(importance(CFI(lm(formula, train)), test), "fit", class = "pfi_error_unfitted")
})

test_that("CFI copes with more features than rows", {
  withr::local_seed(1)
  data <- linear_data(40, c(3, rep(0, 99)))
  result <- cfi_importance(
    NULL,
    data,
    "y",
    method = function(estimator, X) 3 * X$x1,
    n_permutations = 10
  )
  expect_equal(result$importance[1], 18 * var(data$x1), tolerance = 0.3)
  expect_identical(result$importance[-1], rep(0, 99))
})

test_that("LOCO tests the paired losses of refits", {
  columns <- c("a", "b", "f", "y")
  groups <- list(a = 1, rest = c("f", "b"))
  fitted <- fit(
    LOCO(linear_learner, features_groups = groups, statistical_test = "ttest"),
    train[columns],
    "y"
  )
  result <- importance(fitted, rev(test), "y", keep_rows = TRUE)
  losses <- function(formula) unname(test$y - predict(lm(formula, train), test))^2
  rises <- losses(y ~ a) - losses(y ~ a + b + f)
  expect_equal(result$importance[2], mean(rises))
  expect_equal(result$p_value[2], t.test(rises, alternative = "greater")$p.value)
  expect_equal(importance_by_row(result[2, ])$importance, rises)
  expect_gt(loco_importance(linear_learner, train["a"], train$y)$importance, 1)
})

test_that("LOCO refits workflows, parsnip specs and mlr3 learners", {
  needs("workflows", "recipes", "mlr3learners")
  data <- train[c("a", "b", "k", "y")]
  expected <- loco_importance(linear_learner, data, "y", random_state = 1)$importance
  spec <- parsnip::linear_reg()
  recipe <- recipes::step_normalize(recipes::recipe(y ~ ., data), a)
  learners <- list(
    spec,
    mlr3::lrn("regr.lm"),
    workflows::workflow(y ~ ., spec),
    workflows::workflow(y ~ a + b + k, spec),
    workflows::workflow(recipe, spec)
  )
  for (learner in learners) {
    expect_equal(loco_importance(learner, data, "y", random_state = 1)$importance, expected)
  }
})

test_that("LOCO explains what it needs", {
  expect_error(LOCO(lm(y ~ a, train)), "function\\(X, y\\)", class = "pfi_error_learner")
  naming <- function(X, y) lm(y ~ a + b, data.frame(X, y))
  expect_error(
    loco_importance(naming, train[c("a", "b")], train$y),
    "without a",
    class = "pfi_error_learner"
  )
  expect_error(loco_importance(linear_learner, train[1:2], train$y, strata = train$f), "strata")
})

test_that("a factor with many levels is drawn in memory that does not grow with them", {
  withr::local_seed(1)
  X <- data.frame(x = rnorm(3000), id = factor(c(rep(0, 1000), sample(1000, 2000, TRUE))))
  drawn <- drawn_rows(X, "id")$id
  expect_gt(mean(drawn != X$id), 0.8)
  expect_equal(mean(drawn == "0"), 1 / 3, tolerance = 0.1)
  expect_gt(length(unique(drawn)), 0.9 * nlevels(X$id))
  sampler <- category_sampler(
    X$id,
    list(values = matrix(1, 3000, 100)),
    describe_column(X$id, "id"),
    runif(3000)
  )
  expect_identical(ncol(sampler$cumulative), 100L)
})
