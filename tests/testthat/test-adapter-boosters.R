train <- mixed_data(300, missing = TRUE)
test <- mixed_data(seed = 2, missing = TRUE)
x <- numeric_part(train)
X <- numeric_part(test)
codes <- function(values) if (is.factor(values)) as.integer(values) - 1 else values
with_labels <- function(shares, y) structure(shares, dimnames = list(NULL, levels(y)))

sparse <- function(matrix) {
  needs("Matrix")
  Matrix::Matrix(replace(matrix, is.na(matrix), 0), sparse = TRUE)
}

boost <- function(y, ..., data = x) {
  parameters <- list(..., max_depth = 3, nthread = 1)
  xgboost::xgb.train(
    parameters,
    xgboost::xgb.DMatrix(data, label = codes(y), nthread = 1),
    8,
    verbose = 0
  )
}

test_that("both xgboost interfaces need no wrapper", {
  needs("xgboost")
  own <- function(X) predict(model, X)
  model <- boost(train$y)
  expect_adapter(model, X, test$y, own, plain_mse, "native", tolerance = 1e-5)
  model <- boost(train$two, objective = "binary:logistic")
  expect_adapter(model, X, codes(test$two), own, plain_log_loss, "native", tolerance = 1e-5)
  for (outcome in c("two", "three")) {
    model <- xgboost::xgboost(train[mixed_features], train[[outcome]], nrounds = 8, nthreads = 1)
    suppressMessages(expect_adapter(
      model,
      test,
      test[[outcome]],
      own,
      plain_log_loss,
      "native",
      tolerance = 1e-5
    ))
  }
  # The model keeps no levels, so fit() records them.
  fitted <- fit(PFI(model, random_state = 1), train, "three")
  expect_equal(
    importance(fitted, transform(test, f = rotate_levels(f)), "three"),
    importance(fitted, test, "three")
  )
})

test_that("xgboost's variants are native", {
  needs("xgboost")
  withr::local_seed(1)
  agrees <- function(model, y, ..., data = X) {
    despite_baseline(expect_native(model, data, codes(y), ..., tolerance = 1e-4))
  }
  for (objective in c("reg:absoluteerror", "count:poisson", "reg:tweedie", "reg:squaredlogerror")) {
    agrees(boost(train$count, objective = objective), test$count)
  }
  for (objective in c("binary:logitraw", "binary:hinge")) {
    agrees(boost(train$two, objective = objective), test$two)
  }
  agrees(boost(train$two, objective = "binary:logistic"), test$two, loss = "hinge")
  for (objective in c("multi:softprob", "multi:softmax")) {
    model <- boost(train$three, objective = objective, num_class = 3)
    agrees(model, test$three)
    agrees(model, test$three, method = "predict")
  }
  agrees(boost(train$y, booster = "dart", rate_drop = 0.3), test$y)
  agrees(
    boost(train$y, num_parallel_tree = 3, subsample = 0.7),
    test$y,
    features_groups = list(g = 1:3)
  )
  agrees(boost(train$y, data = sparse(x)), test$y, data = sparse(X))
  agrees(boost(cbind(train$y, train$count)), cbind(test$y, test$count))
  dataset <- function(data, y) xgboost::xgb.DMatrix(data, label = y, nthread = 1)
  stopped <- xgboost::xgb.train(
    list(eta = 1, nthread = 1),
    dataset(x, train$y),
    50,
    verbose = 0,
    evals = list(test = dataset(X, test$y)),
    early_stopping_rounds = 3
  )
  expect_lt(
    xgboost::xgb.attr(stopped, "best_iteration") + 1,
    xgboost::xgb.get.num.boosted.rounds(stopped)
  )
  agrees(stopped, test$y)
  linear <- suppressWarnings(boost(train$y, booster = "gblinear"))
  expect_match(attr(pfi_importance(linear, X, test$y), "pfi")$engine_reason, "linear booster")
})

test_that("a booster with categories is exported once", {
  needs("xgboost")
  model <- xgboost::xgboost(train[mixed_features], train$y, nrounds = 2, nthreads = 1)
  exports <- 0
  export <- xgboost::xgb.save.raw
  counted <- function(...) {
    exports <<- exports + 1
    export(...)
  }
  local_mocked_bindings(xgb.save.raw = counted, .package = "xgboost")
  despite_baseline(pfi_importance(model, test[mixed_features], test$y, engine = "native"))
  expect_identical(exports, 1)
})

light <- function(y, ..., data = x, categorical = NULL) {
  dataset <- lightgbm::lgb.Dataset(data, label = codes(y), categorical_feature = categorical)
  lightgbm::lgb.train(list(..., num_threads = 1, verbose = -1, min_data_in_leaf = 5), dataset, 8)
}

test_that("both lightgbm interfaces need no wrapper", {
  needs("lightgbm")
  own <- function(X) predict(model, X)
  model <- light(train$y, objective = "regression")
  expect_adapter(model, X, test$y, own, plain_mse, "native")
  for (outcome in c("two", "three")) {
    model <- lightgbm::lightgbm(x, train[[outcome]], nrounds = 8, verbose = -1, num_threads = 1)
    expect_adapter(model, X, test[[outcome]], own, plain_log_loss, "native")
  }
  expect_adapter(unserialize(serialize(model, NULL)), X, test$three, own, plain_log_loss, "native")
})

test_that("lightgbm's variants are native", {
  needs("lightgbm")
  agrees <- function(model, y, ..., data = X) expect_native(model, data, codes(y), ...)
  for (objective in c("regression_l1", "huber", "quantile", "poisson", "tweedie")) {
    agrees(light(train$count, objective = objective), test$count)
  }
  for (objective in c("binary", "cross_entropy", "cross_entropy_lambda")) {
    agrees(light(train$two, objective = objective, sigmoid = 0.7), test$two)
  }
  agrees(light(train$three, objective = "multiclassova", num_class = 3), test$three)
  agrees(light(train$y, reg_sqrt = TRUE, objective = "regression"), test$y)
  agrees(light(train$y, categorical = c("k", "f"), min_data_per_group = 5), test$y)
  agrees(light(train$y, zero_as_missing = TRUE), test$y)
  agrees(light(train$y, use_missing = FALSE), test$y)
  agrees(light(train$y, boosting = "dart"), test$y)
  agrees(light(train$y, boosting = "rf", bagging_freq = 1, bagging_fraction = 0.6), test$y)
  agrees(light(train$y, data = sparse(x)), test$y, data = sparse(X))
  stopped <- lightgbm::lgb.train(
    list(objective = "regression", learning_rate = 1, verbose = -1, num_threads = 1),
    lightgbm::lgb.Dataset(x, label = train$y),
    50,
    list(test = lightgbm::lgb.Dataset(X, label = test$y)),
    early_stopping_rounds = 3,
    verbose = -1
  )
  agrees(stopped, test$y)
  expect_engine(pfi_importance(light(train$y, linear_tree = TRUE), X, test$y), "predict")
})

test_that("gbm needs no wrapper, and its variants are native", {
  needs("gbm")
  withr::local_seed(1)
  coded <- function(data) transform(data, two = codes(two))
  grow <- function(outcome, distribution, ..., terms = mixed_features) {
    suppressWarnings(gbm::gbm(
      reformulate(terms, outcome),
      distribution,
      coded(train),
      n.trees = 20,
      interaction.depth = 3,
      ...
    ))
  }
  own <- function(X, trees = 20) drop(suppressWarnings(predict(model, X, trees, type = "response")))
  model <- grow("y", "gaussian")
  expect_adapter(model, test, test$y, own, plain_mse, "native")
  expect_adapter(
    model_options(model, n_trees = 5),
    test,
    test$y,
    function(X) own(X, 5),
    plain_mse,
    "native"
  )
  expect_native(
    model,
    transform(test, a = replace(a, 1:9, NaN), f = replace(as.character(f), 5:20, "new"))
  )
  for (distribution in c("bernoulli", "adaboost")) {
    model <- grow("two", distribution)
    expect_adapter(model, test, codes(test$two), own, plain_log_loss, "native")
  }
  model <- grow("three", "multinomial")
  expect_adapter(model, test, test$three, own, plain_log_loss, "native")
  expect_native(grow("count", "poisson", train.fraction = 0.5, shrinkage = 0.8), test)
  expect_native(grow("y", "laplace", terms = c("log(b)", "a", "f")), test)
  expect_native(
    gbm::gbm.fit(x, train$y, distribution = "gaussian", verbose = FALSE),
    X[, 5:1],
    test$y
  )
  model <- grow("count", "poisson", terms = c("a", "f", "offset(log(k))"))
  expect_adapter(
    model,
    test,
    test$count,
    function(X) own(X) * X$k,
    plain_mse,
    "native",
    features = c("a", "f")
  )
})
