# Pure noise, in which every sample of one size holds as many rows of each class.
noise_rows <- function(seed, classes = 0, rows = 240) {
  withr::local_seed(seed)
  data <- data.frame(a = rnorm(rows), b = rnorm(rows), c = rnorm(rows))
  data$y <- if (classes == 0) rnorm(rows) else sample(gl(classes, 1, rows, letters[1:classes]))
  data
}

predictors_of <- function(data) data.matrix(data[names(data) != "y"])
codes_of <- function(data) if (is.factor(data$y)) as.integer(data$y) - 1 else data$y
by_outcome <- function(data, numbers, two, more) {
  if (!is.factor(data$y)) {
    numbers
  } else if (nlevels(data$y) == 2) {
    two
  } else {
    more
  }
}

quietly_scored <- function(model, data, ..., verb = pfi_importance) {
  suppressMessages(suppressWarnings(verb(model, data, "y", n_permutations = 2, ...)))
}

is_seen <- function(model, data, ...) {
  result <- quietly_scored(model, data, ...)
  any(grepl("training rows, so", format_printed(result), fixed = TRUE))
}

format_printed <- function(result) {
  gsub("\\s+", " ", paste(utils::capture.output(print(result)), collapse = " "))
}

# `classes` lists the outcomes that it takes, and `parts` those for which it knows a subset.
row_keeper <- function(packages, fit, classes = c(0, 2, 3), parts = 0, linear = FALSE) {
  list(packages = packages, fit = fit, classes = classes, parts = parts, linear = linear)
}

fit_lightgbm <- function(data) {
  parameters <- list(
    objective = by_outcome(data, "regression", "binary", "multiclass"),
    num_class = by_outcome(data, 1, 1, 3),
    num_threads = 1
  )
  rows <- lightgbm::lgb.Dataset(predictors_of(data), label = codes_of(data))
  lightgbm::lgb.train(parameters, rows, 3, verbose = -1)
}

parsnip_mode <- function(data) by_outcome(data, "regression", "classification", "classification")
linear_family <- function(data) if (is.factor(data$y)) binomial() else gaussian()

row_keepers <- list(
  lm = row_keeper(NULL, function(d) lm(y ~ ., d), 0, linear = TRUE),
  glm = row_keeper(NULL, function(d) glm(y ~ ., linear_family(d), d), c(0, 2), c(0, 2), TRUE),
  "a transformed formula" = row_keeper(
    NULL,
    function(d) glm(y ~ poly(a, 2) + exp(b) + I(c^2), linear_family(d), d),
    c(0, 2),
    c(0, 2),
    TRUE
  ),
  "lm without a frame" = row_keeper(NULL, function(d) lm(y ~ ., d, model = FALSE), 0, 0, TRUE),
  "glm without a frame" = row_keeper(
    NULL,
    function(d) glm(y ~ ., linear_family(d), d, model = FALSE, y = FALSE),
    c(0, 2),
    linear = TRUE
  ),
  mgcv = row_keeper(
    "mgcv",
    function(d) mgcv::gam(y ~ s(a, k = 4) + b + c, linear_family(d), d),
    c(0, 2),
    c(0, 2)
  ),
  rpart = row_keeper("rpart", function(d) rpart::rpart(y ~ ., d, cp = 0.001)),
  nnet = row_keeper("nnet", function(d) {
    nnet::nnet(y ~ ., d, size = 2, linout = !is.factor(d$y), decay = 0.01, trace = FALSE)
  }),
  multinom = row_keeper("nnet", function(d) nnet::multinom(y ~ ., d, trace = FALSE), 2:3),
  e1071 = row_keeper("e1071", function(d) e1071::svm(y ~ ., d), parts = c(0, 2, 3)),
  kernlab = row_keeper(
    "kernlab",
    function(d) kernlab::ksvm(y ~ ., d, kpar = list(sigma = 1)),
    parts = c(0, 2, 3)
  ),
  randomForest = row_keeper("randomForest", function(d) {
    randomForest::randomForest(y ~ ., d, ntree = 30)
  }),
  ranger = row_keeper(
    "ranger",
    function(d) ranger::ranger(y ~ ., d, num.trees = 30, num.threads = 1),
    parts = NULL
  ),
  "ranger with probabilities" = row_keeper(
    "ranger",
    function(d) ranger::ranger(y ~ ., d, num.trees = 30, num.threads = 1, probability = TRUE),
    2:3
  ),
  gbm = row_keeper(
    "gbm",
    function(d) {
      family <- by_outcome(d, "gaussian", "bernoulli", "multinomial")
      d$y <- by_outcome(d, d$y, codes_of(d), d$y)
      suppressWarnings(gbm::gbm(y ~ ., family, d, n.trees = 10))
    },
    parts = c(0, 2, 3)
  ),
  glmnet = row_keeper(
    "glmnet",
    function(d) {
      family <- by_outcome(d, "gaussian", "binomial", "multinomial")
      glmnet::glmnet(predictors_of(d), d$y, family, lambda = 0.001)
    },
    parts = NULL
  ),
  xgboost = row_keeper(
    "xgboost",
    function(d) {
      skip_if(xgboost_is_before("3.1"))
      xgboost::xgboost(predictors_of(d), d$y, nrounds = 3, nthreads = 1)
    },
    parts = NULL
  ),
  lightgbm = row_keeper("lightgbm", fit_lightgbm),
  "a saved lightgbm" = row_keeper(
    "lightgbm",
    function(d) lightgbm::lgb.load(model_str = fit_lightgbm(d)$save_model_to_string()),
    parts = NULL
  ),
  caret = row_keeper(
    c("caret", "rpart"),
    function(d) {
      control <- caret::trainControl("none")
      caret::train(y ~ ., d, method = "rpart", trControl = control, tuneGrid = data.frame(cp = 0))
    },
    c(0, 2),
    c(0, 2)
  ),
  parsnip = row_keeper(
    c("parsnip", "xgboost"),
    function(d) {
      skip_if(xgboost_is_before("3.1"))
      parsnip::fit(parsnip::boost_tree(parsnip_mode(d), trees = 3), y ~ ., d)
    },
    c(0, 2),
    NULL
  ),
  "parsnip's lm" = row_keeper(
    "parsnip",
    function(d) parsnip::fit(parsnip::linear_reg(), y ~ ., d),
    0,
    linear = TRUE
  ),
  workflows = row_keeper(
    c("workflows", "recipes", "parsnip", "rpart"),
    function(d) {
      recipe <- recipes::step_normalize(recipes::recipe(y ~ ., d), recipes::all_predictors())
      parsnip::fit(workflows::workflow(recipe, parsnip::decision_tree(parsnip_mode(d))), d)
    },
    c(0, 2)
  ),
  mlr3 = row_keeper(
    c("mlr3", "rpart"),
    function(d) {
      as_task <- if (is.factor(d$y)) mlr3::as_task_classif else mlr3::as_task_regr
      task <- as_task(d, target = "y")
      mlr3::lrn(paste0(task$task_type, ".rpart"), cp = 0.001)$train(task)
    },
    c(0, 2)
  )
)

for (name in names(row_keepers)) {
  keeper <- row_keepers[[name]]
  for (classes in keeper$classes) {
    test_that(paste(name, "knows its training rows, with", classes, "classes"), {
      needs(keeper$packages)
      withr::local_seed(1)
      train <- noise_rows(1, classes)
      held_out <- noise_rows(2, classes)
      model <- keeper$fit(train)
      expect_true(is_seen(model, train))
      expect_true(is_seen(model, train[sample(240), ]))
      if (classes %in% keeper$parts) {
        expect_true(is_seen(model, train[1:120, ]))
        expect_true(is_seen(model, rbind(train, held_out)))
      }
      expect_false(is_seen(model, held_out))
      expect_false(is_seen(model, transform(train, y = held_out$y)))
      expect_false(is_seen(model, transform(train, y = sample(y))))
    })
  }

  if (2 %in% keeper$classes) {
    test_that(paste(name, "is not misled by sorted classes or discrete columns"), {
      needs(keeper$packages)
      withr::local_seed(1)
      sorted <- lapply(1:2, function(seed) {
        data <- noise_rows(seed, 2)
        data[order(data$y), ]
      })
      model <- keeper$fit(sorted[[1]])
      expect_true(is_seen(model, sorted[[1]]))
      expect_false(is_seen(model, sorted[[2]]))
      for (rows in list(1:100, 51:150)) {
        flowers <- droplevels(stats::setNames(iris[rows, 2:5], names(sorted[[1]])))
        model <- suppressWarnings(keeper$fit(flowers[c(TRUE, FALSE), ]))
        expect_false(is_seen(model, flowers[c(FALSE, TRUE), ]))
      }
      counts <- as.data.frame(Titanic)
      people <- counts[rep(1:32, counts$Freq)[-1], 1:4]
      people <- stats::setNames(data.frame(data.matrix(people[1:3]), people[4]), names(flowers))
      if (name != "mgcv") {
        model <- keeper$fit(people[c(TRUE, FALSE), ])
        expect_false(is_seen(model, people[c(FALSE, TRUE), ]))
      }
    })
  }
}

for (name in names(row_keepers)) {
  keeper <- row_keepers[[name]]
  test_that(paste(name, "is tested only on held-out rows"), {
    needs(keeper$packages)
    withr::local_seed(1)
    train <- noise_rows(1, keeper$classes[1])
    model <- keeper$fit(train)
    loss <- if (is.factor(train$y)) "log_loss" else "mse"
    result <- quietly_scored(model, train, loss = loss, statistical_test = "ttest")
    expect_true(all(is.na(result$p_value)))
    expect_identical(is.na(result$conf_low), rep(!keeper$linear, 3))
    expect_error(fdr_selection(result, 0.1), class = "pfi_error_no_test")
    held_out <- noise_rows(2, keeper$classes[1])
    result <- quietly_scored(model, held_out, loss = loss, statistical_test = "ttest")
    expect_false(anyNA(result[c("p_value", "conf_low")]))
  })
}

test_that("a linear model with few rows to a coefficient has no intervals on them", {
  train <- noise_rows(1, rows = 19)
  expect_true(all(is.na(quietly_scored(lm(y ~ ., train), train)$conf_low)))
})

test_that("survival models know their training rows", {
  needs("survival", "ranger")
  withr::local_seed(1)
  samples <- lapply(1:2, function(seed) {
    transform(noise_rows(seed), y = survival::Surv(ceiling(300 * exp(y)), seq_along(y) %% 4 > 0))
  })
  train <- samples[[1]]
  models <- list(
    survival::coxph(y ~ a + b + c, train),
    survival::survreg(y ~ a + b + c, train),
    ranger::ranger(x = train[1:3], y = train$y, num.trees = 30, num.threads = 1)
  )
  for (model in models) {
    expect_true(is_seen(model, train[sample(240), ]))
    expect_false(is_seen(model, samples[[2]]))
    expect_false(is_seen(model, transform(train, y = y[sample(240)])))
  }
})

test_that("outcomes that are the same in every sample do not pass for the training rows", {
  withr::local_seed(1)
  for (name in c("rpart", "randomForest", "ranger", "xgboost")) {
    needs(name)
    for (standardise in list(rank, function(y) as.vector(scale(y)))) {
      samples <- lapply(1:2, function(seed) transform(noise_rows(seed), y = standardise(a + y / 5)))
      model <- row_keepers[[name]]$fit(samples[[1]])
      expect_false(is_seen(model, samples[[2]]), label = name)
    }
  }
})

test_that("a method function is known by its model's record", {
  needs("ranger")
  train <- noise_rows(1)
  model <- row_keepers$ranger$fit(train)
  method <- function(estimator, X) predict(estimator, X, num.threads = 1)$predictions
  expect_true(is_seen(model, train, method = method))
  expect_false(is_seen(model, noise_rows(2), method = method))
})

test_that("CFI tests a fitted forest only on held-out rows", {
  needs("ranger")
  train <- noise_rows(1)
  model <- row_keepers$ranger$fit(train)
  expect_true(all(is.na(quietly_scored(model, train, verb = cfi_importance)$p_value)))
  expect_false(anyNA(quietly_scored(model, noise_rows(2), verb = cfi_importance)$p_value))
})

test_that("fit() records the rows for a model that keeps none", {
  withr::local_seed(1)
  train <- noise_rows(1)
  method <- PFI(list(), method = function(estimator, X) X$a / 10, statistical_test = "ttest")
  expect_true(all(is.na(fit_importance(method, train, "y")$p_value)))
  fitted <- fit(method, train, "y")
  path <- withr::local_tempfile(fileext = ".csv")
  utils::write.csv(train, path, row.names = FALSE)
  for (rows in list(train, train[sample(240), ], utils::read.csv(path))) {
    expect_true(all(is.na(importance(fitted, rows, "y")$p_value)))
  }
  expect_false(anyNA(importance(fitted, noise_rows(2), "y")$p_value))
})

test_that("a model's record overrules fit()'s only where it can rule the rows out", {
  needs("ranger")
  train <- noise_rows(1)
  p_values <- function(model, rows) {
    suppressWarnings(fit_importance(PFI(model, statistical_test = "ttest"), rows, "y"))$p_value
  }
  expect_false(anyNA(p_values(lm(y ~ ., train), noise_rows(2))))
  expect_true(all(is.na(p_values(row_keepers$ranger$fit(train), train[1:100, ]))))
})

test_that("a new outcome is ruled out before the columns are read", {
  for (name in c("lm", "rpart", "e1071", "ranger", "glmnet", "xgboost", "parsnip", "workflows")) {
    needs(row_keepers[[name]]$packages)
    model <- row_keepers[[name]]$fit(noise_rows(1))
    was_read <- FALSE
    pfi_adapter(model)$trained_on(model, was_read <- TRUE, noise_rows(2)$y)
    expect_false(was_read, label = name)
  }
})

test_that("a record that cannot be read says nothing", {
  train <- noise_rows(1)
  model <- lm(y ~ ., train)
  expect_identical(pfi_adapter(model)$trained_on(model, train["a"], train$y), NA)
})
