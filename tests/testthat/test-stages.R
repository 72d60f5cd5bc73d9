# Which features each kind of preprocessing mixes, and that the rest is scored as if it did not.
needs("workflows", "recipes", "parsnip", "rpart", "glmnet", "xgboost")
withr::local_package("recipes")
withr::local_package("parsnip")
withr::local_seed(1)
train <- mixed_data(200)
test <- mixed_data(seed = 2)
gappy <- mixed_data(seed = 2, missing = TRUE)
formula <- reformulate(mixed_features, "y")
base <- recipe(formula, train)
everything <- "a b f k o"

tree <- parsnip::decision_tree("regression", cost_complexity = 0.001)
flow <- function(preprocessor, spec = tree, data = train) {
  suppressWarnings(fit(workflows::workflow(preprocessor, spec), data))
}

test_that("a step mixes only the columns that it records", {
  expect_owners(flow(step_ratio(base, a, k, denom = denom_vars(b))), test, c("a b", "b k"))
  expect_owners(flow(step_spatialsign(base, a, b)), test, "a b", direct = c("k", "f", "o"))
  expect_owners(flow(step_pca(base, a, k, num_comp = 1)), test, "a k", direct = c("b", "f", "o"))
  products <- base |>
    step_dummy(f) |>
    step_interact(~ a:starts_with("f_") + b:k) |>
    step_normalize(all_numeric_predictors())
  expect_owners(flow(products), test, c("a f", "b k"), direct = "o")
  expect_owners(flow(step_impute_linear(base, a, impute_with = c(k, o))), gappy, "a k o")
  expect_owners(flow(step_impute_bag(base, b, impute_with = k, trees = 3)), gappy, "b k")
  expect_owners(
    flow(step_impute_knn(base, a, impute_with = c(b, k))),
    transform(test, a = gappy$a),
    "a b k"
  )
  expect_owners(flow(step_classdist(base, a, b, class = "f")), test, everything)
})

test_that("column-wise steps mix nothing, and leave other columns direct", {
  steps <- base |>
    step_log(b) |>
    step_poly(a, b) |>
    step_novel(f) |>
    step_dummy(f, o) |>
    step_rename(a_poly_1 = k, k = a_poly_1)
  expect_owners(flow(steps), test, direct = "k")
  # These change nothing in the data, but might change a drawn value.
  expect_owners(flow(step_range(base, b, min = 0.5, max = 3)), test, direct = c("a", "k", "f", "o"))
  expect_owners(flow(step_indicate_na(base, a, b), linear_reg()), test, direct = c("k", "f", "o"))
})

test_that("no way of reading a column in step_mutate() is missed", {
  mutated <- function(...) flow(step_mutate(base, ...))
  ratio <- function(top, bottom) top / (1 + abs(bottom))
  peek <- function(x) x * dplyr::pick("k")[[1]]
  name <- "k"
  expect_owners(mutated(a = exp(a), z = b), test, direct = c("b", "k", "f", "o"))
  expect_owners(mutated(z = a * b, w = z + k), test, c("a b", "a b k"))
  expect_owners(mutated(z = ratio(.data$a, .data[["k"]])), test, "a k")
  expect_owners(mutated(z = a * get(name)), test, everything)
  expect_owners(mutated(z = peek(a)), test, everything)
  expect_owners(mutated(dplyr::across(c(a, b), function(x) x * k)), test, everything)
})

test_that("a column that is constant until rows are permuted has its owners", {
  twins <- transform(test, b = a)
  model <- flow(step_dummy(step_mutate(base, z = factor(a == b, c(TRUE, FALSE))), z, f))
  expect_owners(model, twins, "a b")
})

test_that("preprocessing that looks at other rows goes through predict()", {
  recipes <- list(
    step_mutate(base, a = a - mean(a)),
    step_mutate(base, a = rank(a)),
    step_mutate(base, a = ifelse(is.na(a), median(a, na.rm = TRUE), a)),
    step_lag(base, a, default = 0)
  )
  for (preprocessor in c(recipes, y ~ I(a - mean(a, na.rm = TRUE)) + b)) {
    expect_error(import_of(flow(preprocessor), gappy), "other rows", class = "pfi_declined")
  }
})

test_that("a formula mixes the variables of each term", {
  expect_owners(flow(y ~ a * b + k + f + o), test, "a b", direct = c("k", "f", "o"))
  booster <- parsnip::boost_tree("regression", trees = 5)
  expect_owners(flow(y ~ a:f + I(b * k) + o, booster), test, c("a f", "b k"))
  expect_owners(fit(booster, y ~ a + poly(b, 2) + k:o + f, train), test, "k o", direct = "a")
})

test_that("mixed and transformed features are scored natively, swapped or drawn", {
  needs("caret", "mlr3", "mlr3pipelines", "nnet", "kernlab")
  suppressMessages(withr::local_package("caret"))
  booster <- boost_tree("regression", trees = 8)
  coded <- step_dummy(base, f, o)
  projected <- coded |> step_normalize(all_predictors()) |> step_pca(all_predictors(), num_comp = 4)
  graph <- mlr3pipelines::chain_graphs(list(
    mlr3pipelines::po("mutate", mutation = list(z = ~ a * k)),
    mlr3pipelines::po("scale"),
    mlr3::lrn("regr.rpart", cp = 0.001)
  ))
  models <- list(
    flow(step_mutate(coded, z = a * b), booster),
    flow(step_normalize(step_interact(coded, ~ a:starts_with("f_")), all_predictors()), booster),
    flow(step_pca(step_mutate(coded, z = a * b), z, k, num_comp = 1), linear_reg()),
    flow(projected),
    flow(projected, mlp("regression", hidden_units = 3)),
    flow(projected, svm_rbf("regression", rbf_sigma = 0.1)),
    flow(y ~ a * b + k + f + o, linear_reg()),
    caret::train(
      formula,
      train,
      method = "rpart",
      preProcess = "pca",
      trControl = trainControl("none"),
      tuneGrid = data.frame(cp = 0.001)
    ),
    mlr3::as_learner(graph)$train(mlr3::as_task_regr(train[c(mixed_features, "y")], target = "y"))
  )
  for (model in models) {
    expect_native(model, test, tolerance = 1e-5)
    expect_native(model, test, tolerance = 1e-5, method_of = cfi_importance)
  }
})

test_that("affine steps become part of a linear model", {
  projected <- function(recipe) {
    recipe |> step_normalize(all_numeric_predictors()) |> step_pca(a, b, k, num_comp = 2)
  }
  model <- flow(projected(base), parsnip::linear_reg())
  expect_owners(model, test, direct = mixed_features)
  expect_native(model, test, tolerance = 1e-12)
  expect_native(model, test, method_of = cfi_importance)
  model <- flow(step_dummy(projected(step_log(base, b)), f, o), parsnip::linear_reg())
  expect_owners(model, test, direct = c("a", "k"))
  expect_native(model, test, tolerance = 1e-12)
  classes <- projected(recipe(three ~ a + b + k, train))
  model <- flow(classes, parsnip::multinom_reg(penalty = 0.01, engine = "glmnet"))
  expect_native(model, test, tolerance = 1e-12)
  # Large means must not cost the slopes their precision.
  far <- function(data) transform(data, a = a + 1e4, b = b * 1e9)
  model <- flow(projected(base), parsnip::linear_reg(), far(train))
  expect_native(model, far(test), tolerance = 1e-10)
})

test_that("folding keeps a model's intercept right", {
  .S3method("pfi_adapter", "pfi_test_sum", function(estimator, ...) {
    new_pfi_adapter(
      function(estimator, X) 5 + 2 * X$z,
      meaning = "mean",
      features = "z",
      native = function(estimator, X, method) replace(native_additive(2), "intercept", 5)
    )
  })
  .S3method("pfi_adapter", "pfi_test_affine", function(estimator, ...) {
    stage <- process_stage(function(X) data.frame(z = 7 + X$a / 3 - X$b), affine = TRUE)
    inner <- inner_model(structure(list(), class = "pfi_test_sum"))
    wrap_adapter(inner, stages = list(stage), features = c("a", "b"))
  })
  folded <- import_of(structure(list(), class = "pfi_test_affine"), test)$description
  expect_identical(folded$intercept, 19)
  expect_identical(drop(folded$coefficients), c(2 / 3, -2))
})

test_that("caret's preProcess is followed method by method", {
  needs("caret")
  suppressMessages(withr::local_package("caret"))
  once <- function(...) caret::train(..., trControl = caret::trainControl("none"))
  numbers <- c("a", "b", "k")
  grid <- data.frame(cp = 0.001)
  model <- once(y ~ a * b + f, train, method = "rpart", preProcess = "range", tuneGrid = grid)
  expect_owners(model, test, "a b")
  model <- once(train[mixed_features], train$y, "rpart", "spatialSign", tuneGrid = grid)
  expect_owners(model, test, "a b k", direct = c("f", "o"))
  model <- once(train[numbers], train$y, "lm", c("BoxCox", "pca"))
  expect_owners(model, test, direct = "a")
  expect_native(model, test, "y")
  model <- once(step_pca(step_log(base, b), a, b), train, method = "lm")
  expect_owners(model, test, direct = c("a", "k", "f", "o"))
  expect_native(model, test)
})

test_that("mlr3 pipelines are followed operator by operator", {
  needs("mlr3", "mlr3learners", "mlr3pipelines")
  po <- mlr3pipelines::po
  unordered <- function(data) transform(data, o = factor(o, ordered = FALSE))
  only <- function(...) mlr3pipelines::selector_name(c(...))
  learn <- function(..., outcome = "y") {
    as_task <- if (outcome == "y") mlr3::as_task_regr else mlr3::as_task_classif
    graph <- mlr3pipelines::chain_graphs(list(...))
    mlr3::as_learner(graph)$train(as_task(
      unordered(train)[c(mixed_features, outcome)],
      target = outcome
    ))
  }
  rpart <- mlr3::lrn("regr.rpart", cp = 0.001)
  model <- learn(po("imputemean"), po("imputemode"), po("encode"), po("removeconstants"), rpart)
  expect_owners(model, gappy, direct = NULL)
  expect_native(model, gappy)
  model <- learn(po("scale"), po("pca", rank. = 2), mlr3::lrn("regr.lm"))
  expect_owners(model, test, direct = mixed_features)
  expect_native(model, test)
  expect_native(model, test, method_of = cfi_importance)
  model <- learn(
    po("mutate", mutation = list(z = ~ a * k)),
    po("scale", affect_columns = only("b")),
    rpart
  )
  expect_owners(model, test, "a k", direct = c("f", "o"))
  branches <- list(po("pca", affect_columns = only("a", "b")), po("missind", which = "all"))
  model <- learn(po("fixfactors"), mlr3pipelines::gunion(branches), po("featureunion"), rpart)
  expect_owners(model, test, "a b")

  booster <- mlr3::lrn("classif.xgboost", nrounds = 5, predict_type = "prob")
  model <- learn(po("encode"), booster, po("threshold", thresholds = 0.8), outcome = "two")
  expect_native(model, test, tolerance = 1e-5)
  expect_native(model, test, loss = "error_rate", engine = "predict")
  model <- learn(po("scale"), mlr3::lrn("classif.log_reg", predict_type = "prob"), outcome = "two")
  expect_native(model, test, loss = c("auc", "error_rate"))
  expect_native(learn(mlr3pipelines::ppl("targettrafo", graph = rpart)), test, engine = "predict")
  expect_error(import_of(learn(po("imputesample"), rpart), gappy), "other rows")
})

test_that("another package can describe its stages", {
  .S3method("pfi_adapter", "pfi_test_staged", function(estimator, ...) {
    wrap_adapter(inner_model(estimator$fit), stages = estimator$stages, features = c("a", "b", "k"))
  })
  add <- function(X) transform(X, z = a * b)
  staged <- function(...) {
    fit <- lm(y ~ z + k, add(train))
    structure(list(fit = fit, stages = list(process_stage(...))), class = "pfi_test_staged")
  }
  expect_owners(staged(add, list(z = c("a", "b"))), test, "a b", direct = "k")
  expect_owners(staged(add, reads = c("a", "b")), test, "a b", direct = "k")
  expect_owners(staged(add), test, "a b k")
  # No probe moves this column, but other values might.
  expect_owners(staged(function(X) transform(X, z = as.numeric(a %in% 50)), "one"), test, "a b k")
  # It changes a column that it does not claim to read.
  expect_owners(
    staged(function(X) transform(add(X), k = k + a), reads = c("a", "b")),
    test,
    c("a b", "a b k")
  )
  expect_error(process_stage(add, list("a")), class = "pfi_error_argument")
  expect_error(process_stage(add, "some"), class = "pfi_error_argument")
  expect_error(wrap_adapter(NULL, identity, stages = list(add)), class = "pfi_error_argument")
})

test_that("xgboost reads the zeros of a recipe's sparse columns as missing", {
  needs("workflows", "recipes", "parsnip", "xgboost", "sparsevctrs")
  data <- withr::with_seed(1, data.frame(f = factor(sample(8, 200, TRUE)), n = rpois(200, 1) - 1))
  data$y <- as.integer(data$f) %% 3 + (data$n == 0)
  recipe <- recipes::step_dummy(recipes::recipe(y ~ ., data), "f", sparse = "yes")
  model <- fit(workflows::workflow(recipe, parsnip::boost_tree("regression", trees = 5)), data)
  expect_native(model, data[1:100, ], tolerance = 1e-5)
  expect_native(
    model,
    data[1:100, ],
    tolerance = 1e-5,
    method_of = cfi_importance,
    statistical_test = NULL
  )
})
