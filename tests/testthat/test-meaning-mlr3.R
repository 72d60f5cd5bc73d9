# The baseline is mlr3's own `$score()`.
needs("mlr3", "mlr3learners", "mlr3pipelines", "xgboost", "glmnet", "ranger", "rpart", "e1071")
withr::local_seed(1)

with_extras <- function(data) {
  data$size <- exp(data$y / 3)
  data$bit <- factor(as.integer(data$two == "yes"))
  data$known <- data$k / 3
  data
}
train <- with_extras(mixed_data(200))
test <- with_extras(mixed_data(seed = 2))

lrn <- mlr3::lrn
`%>>%` <- mlr3pipelines::`%>>%`
po <- mlr3pipelines::po

task_of <- function(data, outcome, positive = NULL, offset = NULL) {
  data <- data[c("a", "b", outcome, offset)]
  task <- if (is.factor(data[[outcome]])) {
    mlr3::as_task_classif(data, target = outcome, positive = positive)
  } else {
    mlr3::as_task_regr(data, target = outcome)
  }
  task$set_col_roles(as.character(offset), "offset")
}
learn <- function(learner, ...) mlr3::as_learner(learner)$train(task_of(train, ...))
baseline <- function(model, ..., X = test) {
  expect_no_warning(result <- pfi_importance(model, X, ..., n_permutations = 1))
  unname(baseline_loss(result))
}
# On a task, since `$predict_newdata()` forgets the positive class if it is given the outcome.
own_score <- function(model, measure, ...) {
  trained <- model$state$train_task
  positive <- if (length(trained$class_names) == 2) trained$positive
  task <- task_of(test, trained$target_names, positive, trained$col_roles$offset)
  unname(model$predict(task)$score(mlr3::msr(measure, ...)))
}

test_that("either class may be the positive one", {
  learners <- list(
    lrn("classif.log_reg"),
    lrn("classif.glmnet", s = 0.02),
    lrn("classif.xgboost", nrounds = 5)
  )
  for (learner in learners) {
    learner$predict_type <- "prob"
    for (positive in c("0", "1")) {
      model <- learn(learner, "bit", positive = positive)
      own <- c(own_score(model, "classif.logloss"), own_score(model, "classif.ce"))
      expect_equal(baseline(model, loss = c("log_loss", "error_rate")), own, tolerance = 1e-6)
      expect_equal(
        baseline(model, loss = "auc", method = "decision_function", engine = "native"),
        own_score(model, "classif.auc")
      )
    }
  }
  model <- learn(lrn("classif.xgboost", nrounds = 5, predict_type = "prob"), "three")
  expect_equal(baseline(model), own_score(model, "classif.logloss"), tolerance = 1e-6)
  expect_native(model, test, tolerance = 1e-5)
})

test_that("classes follow the learner's own rule, whatever else is asked for", {
  tree <- lrn("classif.rpart", predict_type = "prob")
  svm <- lrn("classif.svm", predict_type = "prob")
  for (learner in list(tree %>>% po("threshold", thresholds = 0.9), svm)) {
    model <- learn(learner, "two")
    own <- c(own_score(model, "classif.ce"), own_score(model, "classif.auc"))
    expect_equal(baseline(model, loss = c("error_rate", "auc")), own)
  }
})

test_that("a pipeline that transforms the target is scored on the original scale", {
  graph <- mlr3pipelines::ppl("targettrafo", graph = lrn("regr.lm"))
  graph$param_set$values$targetmutate.trafo <- function(x) log(x)
  graph$param_set$values$targetmutate.inverter <- function(x) list(response = exp(x$response))
  model <- learn(graph, "size")
  expect_equal(baseline(model), own_score(model, "regr.mse"))
})

test_that("quantiles are scored as quantiles", {
  learner <- lrn("regr.ranger", num.trees = 20, predict_type = "quantiles")
  learner$quantiles <- c(0.2, 0.9)
  learner$quantile_response <- 0.9
  model <- learn(learner, "y")
  own <- vapply(c(0.2, 0.9), function(level) own_score(model, "regr.pinball", alpha = level), 1)
  expect_equal(baseline(model), own)
  expect_equal(baseline(model, loss = pinball_loss(0.9)), own[2])
})

test_that("an offset comes from its column, or from `offset`", {
  elsewhere <- test[names(test) != "known"]
  learners <- list(
    lrn("regr.lm"),
    lrn("regr.glmnet", s = 0.05),
    lrn("classif.log_reg", predict_type = "prob"),
    po("scale") %>>% lrn("regr.lm")
  )
  for (position in seq_along(learners)) {
    model <- learn(learners[[position]], if (position == 3) "two" else "y", offset = "known")
    own <- own_score(model, if (position == 3) "classif.logloss" else "regr.mse")
    expect_equal(baseline(model, engine = if (position < 4) "native" else "auto"), own)
    expect_equal(baseline(model, X = elsewhere, offset = test$known), own)
    expect_error(pfi_importance(model, elsewhere), class = "pfi_error_offset")
  }
})

test_that("an offset that mlr3 leaves out of its predictions is applied or asked for", {
  booster <- lrn("regr.xgboost", nrounds = 10)
  model <- learn(booster, "y", offset = "known")
  own <- predict(model$model, as.matrix(test[c("a", "b")]), base_margin = test$known)
  expect_equal(baseline(model, engine = "native"), plain_mse(test$y, own), tolerance = 1e-6)
  model <- learn(po("scale") %>>% booster, "y", offset = "known")
  expect_error(pfi_importance(model, test), class = "pfi_error_offset")

  model <- learn(lrn("regr.lm", use_pred_offset = FALSE), "y", offset = "known")
  expect_error(pfi_importance(model, test), class = "pfi_error_offset")
  expect_equal(baseline(model, offset = 0 * test$known), own_score(model, "regr.mse"))
})

test_that("pfi trains a learner with an offset", {
  columns <- c("a", "b", "y", "known")
  with_offset <- function(X, y, offset) lm(y ~ ., data.frame(X, y), offset = offset)
  loco <- function(learner) {
    loco_importance(learner, train[columns], "y", offset = "known", random_state = 1)
  }
  expect_equal(loco(lrn("regr.lm"))$importance, loco(with_offset)$importance)
  classified <- fit_importance(
    PFI(lrn("classif.log_reg")),
    train[c("a", "two", "known")],
    "two",
    offset = "known"
  )
  own <- glm(two ~ a, binomial, train, offset = known)
  expect_equal(baseline_loss(classified), deviance(own) / 2 / nrow(train))
})

test_that("options go to the model inside, and the learner's own settings are kept", {
  model <- learn(lrn("regr.glmnet", s = 0.01), "y")
  own <- own_score(learn(lrn("regr.glmnet", s = 0.8), "y"), "regr.mse")
  expect_equal(baseline(model_options(model, s = 0.8)), own)
  model <- learn(lrn("regr.xgboost", nrounds = 20, iterationrange = c(1, 9)), "y")
  expect_equal(baseline(model), own_score(model, "regr.mse"))
  expect_error(
    pfi_importance(model, test, method = "decision_function"),
    class = "pfi_error_method"
  )
})
