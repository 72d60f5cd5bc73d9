train <- mixed_data(200)
test <- mixed_data(seed = 2)
on <- function(outcome) reformulate(mixed_features, outcome)

tidy_value <- function(model) function(X) predict(model, X)[[1]]
tidy_shares <- function(model) {
  function(X) {
    shares <- as.matrix(predict(model, X, type = "prob"))
    structure(shares, dimnames = list(NULL, sub(".pred_", "", colnames(shares))))
  }
}

test_that("parsnip fits need no wrapper, and reach the native engines", {
  needs("parsnip", "ranger", "xgboost", "glmnet", "kernlab")
  withr::local_package("parsnip")
  withr::local_seed(1)
  model <- fit(parsnip::linear_reg(), on("y"), train)
  expect_adapter(model, test, test$y, tidy_value(model), plain_mse, "native")
  model <- fit(parsnip::linear_reg(penalty = 0.05, engine = "glmnet"), on("y"), train)
  expect_adapter(model, test, test$y, tidy_value(model), plain_mse, "native")
  model <- parsnip::fit_xy(
    parsnip::rand_forest("classification", trees = 10),
    train[mixed_features],
    train$three
  )
  expect_adapter(model, test, test$three, tidy_shares(model), plain_log_loss, "native")
  # The booster inside predicts the first class.
  model <- fit(parsnip::boost_tree("classification", trees = 8), on("two"), train)
  expect_adapter(
    model,
    test,
    test$two,
    tidy_shares(model),
    plain_log_loss,
    "native",
    tolerance = 1e-5
  )
  expect_adapter(
    model,
    test,
    test$two,
    tidy_value(model),
    plain_error,
    "native",
    loss = "error_rate"
  )
  by_decision <- pfi_importance(
    model,
    test,
    loss = "auc",
    method = "decision_function",
    random_state = 1
  )
  expect_equal(
    by_decision$importance,
    pfi_importance(model, test, loss = "auc", random_state = 1)$importance,
    tolerance = 1e-3
  )
  model <- fit(parsnip::svm_rbf("regression", rbf_sigma = 0.1), y ~ a + f, train)
  expect_equal(
    pfi_importance(model, transform(test, f = rotate_levels(f)), random_state = 1),
    pfi_importance(model, test, random_state = 1)
  )
})

flow <- function(preprocessor, spec = parsnip::linear_reg(), data = train) {
  needs("workflows", "recipes", "parsnip")
  fit(workflows::workflow(preprocessor, spec), data)
}

test_that("a workflow is scored on its raw columns", {
  needs("recipes", "xgboost")
  gappy <- mixed_data(seed = 2, missing = TRUE)
  recipe <- recipes::recipe(on("two"), train) |>
    recipes::step_impute_mean(a, b) |>
    recipes::step_unknown(f) |>
    recipes::step_dummy(recipes::all_nominal_predictors()) |>
    recipes::step_zv(recipes::all_predictors()) |>
    recipes::step_poly(b) |>
    recipes::step_normalize(recipes::all_predictors())
  for (spec in list(parsnip::logistic_reg(), parsnip::boost_tree("classification", trees = 8))) {
    model <- flow(recipe, spec)
    expect_adapter(
      model,
      gappy,
      gappy$two,
      tidy_shares(model),
      plain_log_loss,
      "native",
      tolerance = 1e-5
    )
  }
  model <- flow(y ~ a + log(b) + k + f + o)
  expect_adapter(model, test, test$y, tidy_value(model), plain_mse, "native")
})

test_that("a workflow gets its id columns, and is scored on the scale that it predicts", {
  needs("recipes")
  recipe <- recipes::recipe(b ~ a + y + k, train) |>
    recipes::update_role(k, new_role = "id") |>
    recipes::step_log(b, skip = TRUE)
  model <- flow(recipe)
  result <- pfi_importance(model, test)
  expect_identical(result$feature, c("a", "y"))
  expect_equal(baseline_loss(result), plain_mse(log(test$b), tidy_value(model)(test)))
  expect_error(pfi_importance(model, test, "b"), class = "pfi_error_scale")
})

test_that("caret models need no wrapper", {
  needs("caret", "glmnet", "rpart", "randomForest", "gbm")
  withr::local_seed(1)
  suppressMessages(withr::local_package("caret"))
  once <- function(...) caret::train(..., trControl = caret::trainControl("none"))
  own <- function(X) predict(model, X)
  shares <- function(X) as.matrix(predict(model, X, type = "prob"))
  model <- once(on("y"), train, method = "lm", preProcess = c("center", "scale"))
  expect_adapter(model, test, test$y, own, plain_mse, "native")
  model <- once(
    on("two"),
    train,
    method = "glmnet",
    tuneGrid = data.frame(alpha = 1, lambda = 0.02)
  )
  expect_adapter(model, test, test$two, shares, plain_log_loss, "native")
  model <- once(
    train[mixed_features],
    train$three,
    method = "rf",
    ntree = 11,
    tuneGrid = data.frame(mtry = 2)
  )
  expect_adapter(model, test, test$three, shares, plain_log_loss, "native")
  grid <- data.frame(n.trees = 10, interaction.depth = 2, shrinkage = 0.1, n.minobsinnode = 5)
  model <- once(on("two"), train, method = "gbm", tuneGrid = grid, verbose = FALSE)
  expect_adapter(model, test, test$two, shares, plain_log_loss, "native")
  model <- once(on("y"), train, method = "lm", preProcess = "pca")
  expect_adapter(model, test, test$y, own, plain_mse, "native")
  model <- once(on("y"), train, method = "knn", tuneGrid = data.frame(k = 5))
  expect_message(
    pfi_importance(model, mixed_data(missing = TRUE), n_permutations = 1),
    class = "pfi_message_rows"
  )
})

test_that("mlr3 learners need no wrapper", {
  needs("mlr3", "mlr3learners", "ranger", "xgboost", "rpart")
  withr::local_seed(1)
  learn <- function(id, outcome, ..., features = mixed_features) {
    data <- train[c(features, outcome)]
    task <- if (outcome == "y") {
      mlr3::as_task_regr(data, target = "y")
    } else {
      mlr3::as_task_classif(data, target = outcome, positive = if (outcome == "two") "yes")
    }
    mlr3::lrn(id, ...)$train(task)
  }
  own <- function(X) model$predict_newdata(X)$response
  shares <- function(X) model$predict_newdata(X[mixed_features])$prob
  model <- learn("regr.rpart", "y")
  expect_adapter(model, test, test$y, own, plain_mse, "native")
  expect_equal(
    pfi_importance(model, transform(test, f = rotate_levels(f), k = k + 0), random_state = 1),
    pfi_importance(model, test, random_state = 1)
  )
  model <- learn("classif.ranger", "three", predict_type = "prob", num.trees = 10)
  expect_adapter(model, test, test$three, shares, plain_log_loss, "native")
  numbers <- c("a", "b", "k")
  model <- learn("classif.xgboost", "two", predict_type = "prob", nrounds = 8, features = numbers)
  expect_adapter(
    model,
    test,
    test$two,
    shares,
    plain_log_loss,
    "native",
    features = numbers,
    tolerance = 1e-5
  )
  model <- learn("classif.log_reg", "two", predict_type = "prob", features = c("a", "f"))
  expect_adapter(model, test, test$two, shares, plain_log_loss, "native", features = c("a", "f"))
  model <- learn("classif.rpart", "three")
  expect_adapter(model, test, test$three, own, plain_error, "native")
})

test_that("fit() trains every kind of learner, and leaves the learner alone", {
  needs("parsnip", "workflows", "mlr3", "mlr3learners")
  features <- c("a", "b", "f")
  expected <- pfi_importance(lm(y ~ a + b + f, train), test, random_state = 1)
  untrained <- mlr3::lrn("regr.lm")
  learners <- list(
    function(X, y) lm(y ~ ., data.frame(X, y)),
    parsnip::linear_reg(),
    workflows::workflow(y ~ a + b + f, parsnip::linear_reg()),
    untrained
  )
  for (learner in learners) {
    method <- PFI(learner, random_state = 1)
    expect_error(importance(method, test, "y"), class = "pfi_error_unfitted")
    result <- importance(fit(method, train[features], train$y), test, "y")
    expect_equal(result$importance, expected$importance)
  }
  expect_null(untrained$model)
})

test_that("another package can add a model, and an unknown class gets predict()", {
  .S3method("pfi_adapter", "pfi_test_slope", function(estimator, ...) {
    new_pfi_adapter(function(estimator, X) 5 + X$a * estimator$slope, features = "a", outcome = "y")
  })
  model <- structure(list(slope = 2), class = "pfi_test_slope")
  expect_adapter(model, test, test$y, function(X) 5 + 2 * X$a, plain_mse, features = "a")
  model <- loess(y ~ a + b, train, surface = "direct")
  expect_adapter(
    model,
    test[c("a", "b")],
    test$y,
    function(X) predict(model, X),
    plain_mse,
    features = c("a", "b")
  )
  expect_error(
    pfi_importance(structure(1, class = "no_model"), test, "y"),
    "predict",
    class = "pfi_error_model"
  )
})

test_that("a model read from a file works before its package is loaded", {
  needs("ranger", "mgcv", "e1071", "glmnet")
  models <- list(
    ranger::ranger(y ~ a + b, train, num.trees = 5),
    mgcv::gam(y ~ s(a), data = train),
    e1071::svm(y ~ a + b, train),
    glmnet::glmnet(as.matrix(train[1:2]), train$y, lambda = 0.1)
  )
  score <- function(models, data) {
    lapply(models, function(model) {
      pfi::pfi_importance(model, data, "y", random_state = 1)$importance
    })
  }
  expect_equal(in_new_process(score, models, test), score(models, test))
})
