# A small model of each family, for the tests of what may happen to a column.

# A column of each type, from whole numbers 1 to 12.
column_types <- list(
  double = function(k) k / 8 - 0.7,
  integer = function(k) k,
  logical = function(k) k > 6,
  factor = function(k) cut(k, 0:3 * 4, c("west", "east", "north")),
  digits = function(k) cut(k, 0:3 * 4, c("10", "2", "6")),
  ordered = function(k) cut(k, 0:3 * 4, c("low", "mid", "high"), ordered_result = TRUE),
  character = function(k) as.character(cut(k, 0:3 * 4, c("west", "east", "north"))),
  Date = function(k) as.Date("2021-03-01") + 3 * k,
  POSIXct = function(k) as.POSIXct("2021-03-01 09:30:00", "America/New_York") + 3600 * k,
  difftime = function(k) as.difftime(1.5 * k, units = "hours")
)

label_types <- c("factor", "digits", "ordered", "character")
time_types <- c("Date", "POSIXct", "difftime")

# The `outcome` follows `held`, the column under test, and a little of `other`.
held_data <- function(column, outcome = identity, rows = 48, seed = 1) {
  withr::local_seed(seed)
  k <- sample(rep_len(1:12, rows))
  other <- round(rnorm(rows), 2)
  signal <- round(k + other + rnorm(rows), 2)
  data.frame(held = column(k), other = other, outcome = outcome(signal))
}

# `train(data)` fits the model. It takes columns of all types but those it `lacks`, and outcomes of
# the types in `outcomes`. It keeps no record of the types that it `forgets`.
model_family <- function(
  packages,
  train,
  lacks = NULL,
  forgets = NULL,
  outcomes = c("double", "integer", "factor", "digits", "ordered")
) {
  list(
    packages = packages,
    train = function(data) withr::with_seed(1, train(data)),
    columns = setdiff(names(column_types), lacks),
    forgets = forgets,
    outcomes = outcomes
  )
}

model_families <- local({
  formula <- outcome ~ held + other
  numbers <- c("double", "integer")
  every <- c(numbers, "logical", label_types)
  is_class <- function(data) !is.numeric(data$outcome)
  link <- function(data) if (is_class(data)) "binomial" else "gaussian"
  tree <- function(data) {
    parsnip::decision_tree(if (is_class(data)) "classification" else "regression", min_n = 6)
  }
  list(
    lm = model_family(NULL, function(data) lm(formula, data), outcomes = c(numbers, "logical")),
    glm = model_family(
      NULL,
      function(data) glm(formula, link(data), data),
      outcomes = setdiff(every, "character")
    ),
    mgcv = model_family("mgcv", function(data) mgcv::gam(formula, link(data), data)),
    coxph = model_family(
      "survival",
      function(data) {
        # Levels that do not overlap in time have no finite coefficient.
        survival::coxph(survival::Surv(outcome) ~ held + other, data, iter.max = 1)
      },
      forgets = time_types,
      outcomes = numbers
    ),
    glmnet = model_family(
      "glmnet",
      function(data) glmnet::glmnet(data.matrix(data[1:2]), data$outcome, link(data), lambda = 0.1),
      lacks = label_types,
      forgets = time_types,
      outcomes = every
    ),
    rpart = model_family(
      "rpart",
      function(data) rpart::rpart(formula, data, minsplit = 6, xval = 0),
      forgets = time_types,
      outcomes = every
    ),
    ranger = model_family(
      "ranger",
      function(data) {
        ranger::ranger(outcome ~ held + other, data, num.trees = 3, mtry = 2, num.threads = 1)
      },
      forgets = time_types,
      outcomes = setdiff(every, "character")
    ),
    "randomForest by formula" = model_family(
      "randomForest",
      function(data) randomForest::randomForest(formula, data, ntree = 3, mtry = 2),
      forgets = c(time_types, "ordered", "character")
    ),
    "randomForest by x and y" = model_family(
      "randomForest",
      function(data) randomForest::randomForest(data[1:2], data$outcome, ntree = 3, mtry = 2),
      forgets = c(time_types, "character")
    ),
    gbm = model_family(
      "gbm",
      function(data) {
        gbm::gbm(formula, "gaussian", data, n.trees = 5, shrinkage = 0.5, n.minobsinnode = 3)
      },
      lacks = c("logical", "character", time_types),
      outcomes = numbers
    ),
    xgboost = model_family(
      "xgboost",
      function(data) xgboost::xgboost(data[1:2], data$outcome, nrounds = 4, nthreads = 1),
      lacks = c("character", time_types),
      forgets = label_types,
      outcomes = every
    ),
    lightgbm = model_family(
      "lightgbm",
      function(data) {
        settings <- list(min_data_in_leaf = 3, learning_rate = 0.5)
        x <- data.matrix(data[1:2])
        lightgbm::lightgbm(x, data$outcome, NULL, settings, 3, verbose = -1, num_threads = 1)
      },
      lacks = label_types,
      forgets = time_types
    ),
    e1071 = model_family("e1071", function(data) e1071::svm(formula, data), forgets = time_types),
    kernlab = model_family(
      "kernlab",
      function(data) kernlab::ksvm(formula, data, kpar = list(sigma = 0.3)),
      forgets = c(time_types, "ordered")
    ),
    nnet = model_family(
      "nnet",
      function(data) {
        if (is_class(data)) {
          return(nnet::multinom(formula, data, trace = FALSE))
        }
        nnet::nnet(formula, data, size = 0, skip = TRUE, linout = TRUE, trace = FALSE)
      },
      forgets = time_types
    ),
    parsnip = model_family(
      c("parsnip", "rpart"),
      function(data) fit(tree(data), formula, data),
      forgets = time_types
    ),
    workflows = model_family(c("workflows", "parsnip", "recipes", "rpart"), function(data) {
      fit(workflows::workflow(recipes::recipe(formula, data), tree(data)), data)
    }),
    caret = model_family(
      c("caret", "rpart"),
      function(data) {
        once <- caret::trainControl("none")
        caret::train(formula, data, "rpart", trControl = once, tuneGrid = data.frame(cp = 0.01))
      },
      forgets = time_types
    ),
    mlr3 = model_family(
      c("mlr3", "mlr3learners", "ranger"),
      function(data) {
        type <- if (is_class(data)) "classif" else "regr"
        as_task <- if (is_class(data)) mlr3::as_task_classif else mlr3::as_task_regr
        learner <- mlr3::lrn(paste0(type, ".ranger"), num.trees = 3, mtry = 2)
        learner$train(as_task(data, target = "outcome"))
      },
      lacks = time_types
    )
  )
})

# Scores `data` in one call, or after `fit()` has seen the training data.
scoring_routes <- function(model, train) {
  y <- if (!inherits(model, "coxph")) "outcome"
  permutations <- some_permutations(nrow(train), 2)
  fitted <- fit(PFI(model), train, y)
  list(
    "one call" = function(data) pfi_importance(model, data, y, permutations = permutations),
    "after fit()" = function(data) importance(fitted, data, y, permutations = permutations)
  )
}
