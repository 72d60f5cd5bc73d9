data <- mixed_data(120)
quiet_mlr3 <- function(code) {
  utils::capture.output(value <- withr::with_seed(1, code))
  value
}
task_of <- function(target, ..., features = c("a", "b", "k"), others = NULL) {
  needs("mlr3", "mlr3learners", "rpart")
  as_task <- if (is.factor(data[[target]])) mlr3::as_task_classif else mlr3::as_task_regr
  table <- data[c(target, features)]
  table[names(others)] <- others
  task <- as_task(table, target = target, id = "task", ...)
  for (role in names(others)) {
    task$set_col_roles(role, sub("^the_", "", role))
  }
  task
}
resampled <- function(task, learner, store_models = TRUE, ...) {
  quiet_mlr3(mlr3::resample(task, learner, mlr3::rsmp("cv", folds = 3), store_models, ...))
}

test_that("a ResampleResult is scored with its own models", {
  needs("ranger")
  task <- task_of("two", positive = "yes")$filter(120:31)
  # Other forests would give another score, so nothing is refitted.
  result <- resampled(task, mlr3::lrn("classif.ranger", num.trees = 5, predict_type = "prob"))
  measures <- mlr3::msrs(c("classif.bbrier", "classif.logloss", "classif.auc"))
  scored <- despite_baseline(pfi_importance(result, loss = measures))
  expect_equal(baseline_loss(scored), result$aggregate(measures))
  expect_identical(task$row_ids[cv_folds(scored)[[3]]$test], result$resampling$test_set(3))
  expect_null(result$learners[[1]]$state$train_task)
  expect_lt(cfi_importance(result, loss = "brier", random_state = 1)$p_value[1], 0.05)
  tree <- mlr3::lrn("classif.rpart")
  expect_error(pfi_importance(resampled(task, tree, FALSE)), "store_models = TRUE")
  expect_error(pfi_importance(resampled(task, tree, store_backends = FALSE)), "store_backends")
})

test_that("a learner out of resample() keeps its classes apart, on a task or a data frame", {
  needs("mlr3pipelines", "xgboost")
  task <- task_of("two", positive = "yes")
  measures <- mlr3::msrs(c("classif.bbrier", "classif.recall"))
  scaled <- mlr3pipelines::`%>>%`(mlr3pipelines::po("scale"), mlr3::lrn("classif.log_reg"))
  learners <- c(
    mlr3::lrns(c("classif.rpart", "classif.log_reg")),
    mlr3::as_learner(scaled),
    mlr3::lrn("classif.xgboost", nrounds = 3)
  )
  for (learner in learners) {
    learner$predict_type <- "prob"
    result <- resampled(task, learner)
    rows <- result$resampling$test_set(1)
    score <- function(X) baseline_loss(pfi_importance(result$learners[[1]], X, loss = measures))
    expected <- result$predictions()[[1]]$score(measures)
    expect_equal(score(task$clone()$filter(rows)), expected, tolerance = 1e-6)
    if (learner$id == "classif.xgboost") {
      expect_error(score(data[rows, ]), "order of classes", class = "pfi_error_model")
    } else {
      expect_equal(score(data[rows, ]), expected)
    }
  }
  result <- resampled(task_of("y", features = c("a", "f")), mlr3::lrn("regr.lm"))
  scored <- pfi_importance(result$learners[[2]], data[result$resampling$test_set(2), ], "y")
  expect_equal(baseline_loss(scored), result$score()$regr.mse[2])
})

test_that("a task's weights and offset train and score as they do in mlr3", {
  roles <- list(
    the_weights_learner = rep(1:4, 30),
    the_weights_measure = data$b,
    the_offset = data$k / 4
  )
  cases <- list(
    list(task_of("y", features = "a", others = roles), "regr.lm", "regr.mse"),
    list(task_of("two", features = "a", others = roles), "classif.log_reg", "classif.bbrier")
  )
  for (case in cases) {
    task <- case[[1]]
    measure <- mlr3::msr(case[[3]])
    learner <- mlr3::lrn(case[[2]], predict_type = measure$predict_type)
    result <- quiet_mlr3(mlr3::resample(task, learner, mlr3::rsmp("holdout"), TRUE))
    part <- function(rows) task$clone()$filter(rows)
    fitted <- fit(PFI(learner, measure), part(result$resampling$train_set(1)))
    results <- list(
      pfi_importance(result, loss = measure),
      pfi_importance(learner, task, loss = measure, cv = result$resampling),
      importance(fitted, part(result$resampling$test_set(1)))
    )
    for (scored in results) {
      expect_equal(baseline_loss(scored), unname(result$aggregate(measure)))
      expect_identical(scored$feature, "a")
    }
  }
})

test_that("a task's groups stay whole, and its strata balance the folds", {
  site <- rep(1:30, 4)
  method <- PFI(linear_learner, random_state = 1)
  expect_identical(
    importance_cv(method, task_of("y", others = list(the_group = site))),
    importance_cv(method, data[c("y", "a", "b", "k")], "y", cv_groups = site)
  )
  rare <- factor(rep(1:2, c(110, 10)))
  task <- task_of("y", others = list(the_stratum = rare))
  result <- importance_cv(method, task)
  expect_identical(sapply(cv_folds(result), function(fold) sum(fold$test > 110)), rep(2L, 5))
  logged <- lm(log(y + 9) ~ a, data)
  expect_identical(
    pfi_importance(logged, task, strata = "the_stratum", random_state = 1),
    pfi_importance(logged, data, strata = rare, random_state = 1)
  )
})

test_that("measures give mlr3's own score, and its rise under a permutation", {
  own <- function(names) names[sub("[.].*", "", names) == type]
  by_mlr3 <- c("regr.medae", "regr.ktau", "classif.fpr", "classif.mauc_aunu")
  known <- c(names(mlr3_kernels), names(mlr3_row_losses), by_mlr3)
  donors <- some_permutations(120, 1)
  for (target in c("y", "two", "three")) {
    task <- if (target == "two") task_of(target, positive = "yes") else task_of(target)
    type <- task$task_type
    measures <- mlr3::msrs(setdiff(own(known), "regr.pinball"))
    if (target == "two") {
      measures <- c(measures, f2 = mlr3::msr("classif.fbeta", beta = 2, id = "f2"))
    } else {
      measures <- Filter(function(one) !"twoclass" %in% one$task_properties, measures)
    }
    learner <- mlr3::lrn(paste0(type, ".rpart"))
    learner$predict_type <- if (type == "classif") "prob" else "response"
    learner$train(task, 1:70)
    before <- learner$predict(task)$score(measures)
    after <- learner$predict_newdata(transform(task$data(), a = a[donors]))$score(measures)
    result <- despite_baseline(pfi_importance(
      learner,
      data,
      loss = measures,
      features_groups = "a",
      permutations = donors
    ))
    expect_equal(baseline_loss(result), before)
    signs <- ifelse(vapply(measures, `[[`, TRUE, "minimize"), 1, -1)
    expect_equal(result$importance, unname(signs * (after - before)))
  }
})

test_that("measures keep their weights, quantile and event, or are refused", {
  needs("ranger")
  task <- task_of("y", others = list(the_weights_measure = data$b))
  learner <- mlr3::lrn("regr.rpart")$train(task, 1:20)
  measures <- list(
    mlr3::msr("regr.rsq"),
    mlr3::msr("regr.mape"),
    mlr3::msr("regr.sae"),
    mlr3::msr("regr.mse", use_weights = "ignore")
  )
  score <- function(loss) pfi_importance(learner, task, loss = loss, n_permutations = 2)
  expect_equal(baseline_loss(score(measures)), learner$predict(task)$score(measures))
  for (key in c("regr.bias", "time_train", "regr.rqr", "regr.medae")) {
    expect_error(score(mlr3::msr(key)), class = "pfi_error_loss")
  }
  task <- task_of("y")
  learner <- mlr3::lrn("regr.ranger", num.trees = 5, predict_type = "quantiles")
  learner$quantiles <- c(0.5, 0.8)
  learner$quantile_response <- 0.5
  withr::with_seed(1, learner$train(task))
  pinball <- mlr3::msr("regr.pinball", alpha = 0.8)
  expect_equal(baseline_loss(score(pinball)), unname(learner$predict(task)$score(pinball)))
  task <- task_of("two", positive = "yes")
  learner <- mlr3::lrn("classif.log_reg")$train(task)
  expect_output(print(score("f1")), "for the event \"yes\"")
  task <- task_of("three")
  learner <- mlr3::lrn("classif.rpart", predict_type = "prob")$train(task)
  expect_error(score(mlr3::msr("classif.bbrier")), "binary", class = "pfi_error_loss")
})
