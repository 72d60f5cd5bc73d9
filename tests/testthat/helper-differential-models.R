# The models of the differential test. A new engine is one more entry in `differential_models`:
# * `packages`, the `tasks` that it fits, and whether it takes `missing` values.
# * `fit`: `function(train, task)`, giving a `plain_fit()`. `train` has `X`, `y` and both as `data`.
# * `native`: the least share of its cases that must go native; a half by default.
# * `slow`: whether it gets only a third of the seeds.

# A `model` with its library's own predictions, each a function of `prepare(X)`. The `response` is
# the mean, the probabilities or the risk. `score` is on the link scale, and `class` a factor.
plain_fit <- function(
  model,
  task,
  response,
  score = NULL,
  class = NULL,
  prepare = identity,
  precision = "double"
) {
  shaped <- function(predict) {
    function(X) {
      values <- drop(unclass(as.array(predict(X))))
      if (NCOL(values) == 2) {
        values[, 2]
      } else if (is.matrix(values)) {
        values
      } else {
        as.vector(values)
      }
    }
  }
  outputs <- if (is_classes(task)) {
    list(
      probability = if (!is.null(response)) shaped(response),
      score = if (!is.null(score)) shaped(score),
      class = class
    )
  } else if (task == "survival") {
    # The link ranks as the risk does, without the overflow and rounding of exp().
    list(risk = shaped(score %||% response))
  } else {
    list(mean = shaped(response))
  }
  outputs <- Filter(Negate(is.null), outputs)
  list(model = model, outputs = outputs, prepare = prepare, precision = precision)
}

is_classes <- function(task) task %in% c("two", "many")

as_dense <- function(X) data.matrix(X, rownames.force = FALSE) + 0

as_sparse <- function(X) methods::as(Matrix::Matrix(as_dense(X), sparse = TRUE), "generalMatrix")

any_matrix <- function() pick(as_dense, as_dense, as_sparse)

# The outcome as boosters take it, with classes counted from 0.
as_label <- function(y) if (is.factor(y)) as.integer(y) - 1 else y

# A formula of main effects, and often transformations or interactions.
any_formula <- function(X) {
  # The first column always holds numbers, and the others are of any kind.
  first <- names(X)[1]
  other <- pick(names(X)[-1])
  has_levels <- !vapply(X, is.numeric, TRUE)
  # Terms that lack their margins get other codings. A basis of the column itself would repeat
  # its main effect, and leave a fit that is all rounding.
  extras <- list(
    sprintf("I(%s^2)", first),
    sprintf("%s:%s", first, other),
    sprintf("poly(sin(%s), 2):%s", first, other),
    sprintf("splines::ns(cos(%s + 1), 2):%s", first, other),
    sprintf("I(%s * as.numeric(%s))", first, other),
    paste(utils::tail(names(X), 3), collapse = ":"),
    if (any(has_levels)) paste(names(X)[has_levels], collapse = ":"),
    sprintf("I(%s > %.17g):%s", first, mean(X[[1]]), other)
  )
  main <- if (runif(1) < 0.25) setdiff(names(X), other) else names(X)
  extras <- unlist(sample(extras, pick(0, 1, 1, 2)))
  reformulate(c(if (length(extras) > 0) main else names(X), extras), "y", runif(1) < 0.85) |>
    with_all_of(X)
}

# The `formula`, with a main effect for each column of `X` that it lacks.
with_all_of <- function(formula, X) {
  update(formula, reformulate(c(".", setdiff(names(X), all.vars(formula)))))
}

any_family <- function(task) {
  switch(
    task,
    numbers = gaussian(),
    positive = Gamma(pick("log", "log", "inverse")),
    counts = poisson(pick("log", "log", "sqrt")),
    two = binomial(pick("logit", "logit", "probit", "cloglog"))
  )
}

# For a model whose `predict()` takes `type`, with further arguments in `...`.
by_type <- function(model, task, prepare = identity, ..., estimator = model) {
  own <- function(type) function(X) predict(model, X, type = type, ...)
  plain_fit(estimator, task, own("response"), own("link"), prepare = prepare)
}

fit_glmnet <- function(train, task, relax = FALSE) {
  prepare <- any_matrix()
  families <- c(
    numbers = "gaussian",
    counts = "poisson",
    two = "binomial",
    many = "multinomial",
    survival = "cox"
  )
  # A relaxed fit evaluates its call again, so the call has to hold values.
  model <- rlang::inject(glmnet::glmnet(
    !!prepare(train$X),
    !!train$y,
    family = !!families[[task]],
    alpha = !!pick(0, 0.5, 1, 1),
    nlambda = 6,
    lambda.min.ratio = 0.01,
    relax = !!relax
  ))
  options <- c(
    list(s = pick(model$lambda[-1]) * pick(1, 1.3)),
    if (relax) list(gamma = pick(0, 0.4))
  )
  estimator <- rlang::exec(model_options, model, !!!options)
  rlang::exec(by_type, model, task, prepare, !!!options, estimator = estimator)
}

fit_mgcv <- function(train, task) {
  X <- train$X
  terms <- names(X)
  smooth <- terms[lengths(lapply(X, unique)) > 12]
  factors <- names(Filter(is.factor, X))
  by <- setdiff(names(Filter(Negate(is.logical), X)), smooth[1])
  extras <- c(
    if (length(smooth) > 1) sprintf("%s(%s, %s, k = 3)", c("te", "ti", "t2"), smooth[1], smooth[2]),
    if (length(smooth) > 1) sprintf("s(%s, %s, k = 6)", smooth[1], smooth[2]),
    if (length(smooth) > 0) sprintf("s(%s, by = %s, k = 3)", smooth[1], utils::head(by, 2)),
    sprintf("s(%s, bs = 're')", c(factors, sprintf("%s, %s", terms[1], factors)))
  )
  terms[terms %in% smooth] <- sprintf("s(%s, k = 4)", smooth)
  formula <- reformulate(c(terms, if (length(extras) > 0) pick(extras)), "y")
  by_type(pick(mgcv::gam, mgcv::gam, mgcv::bam)(formula, any_family(task), train$data), task)
}

# A function that centres and scales the real columns as they were in `train`.
standardiser <- function(train) {
  seen <- Filter(is.double, train$X)
  standard <- function(values, seen) (values - mean(seen)) / (sd(seen) + 1e-9)
  function(X) replace(X, names(seen), Map(standard, X[names(seen)], seen))
}

fit_survival <- function(train, task) {
  # Products of large columns round by more than a tie, in the library's own predictions too.
  is_plain <- runif(1) < 0.3
  prepare <- if (is_plain) identity else standardiser(train)
  X <- prepare(train$X)
  terms <- if (is_plain) names(X) else labels(terms(any_formula(X)))
  strata <- if (runif(1) < 0.6) utils::head(names(Filter(is.factor, X)), 1)
  terms <- c(setdiff(terms, strata), sprintf("strata(%s)", strata))
  formula <- reformulate(terms, "y", env = list2env(list(strata = survival::strata)))
  data <- cbind(X, y = train$y)
  # survreg fails, or predicts nothing, with a redundant column.
  model <- if (runif(1) < 0.6) try(survival::survreg(formula, data), silent = TRUE)
  if (inherits(model, "survreg") && !anyNA(coef(model))) {
    own <- function(X) -predict(model, X, type = "lp")
  } else {
    model <- survival::coxph(formula, data, model = TRUE)
    own <- function(X) predict(model, X, type = "lp", reference = "sample")
  }
  # Rows are compared only within the model's strata.
  c(plain_fit(model, task, own, prepare = prepare), list(strata = strata))
}

fit_nnet <- function(train, task) {
  size <- pick(0, 1, 4, 4)
  net <- function(...) {
    skip <- size == 0 || runif(1) < 0.4
    nnet::nnet(..., size = size, skip = skip, decay = pick(0, 0.1), maxit = 30, trace = FALSE)
  }
  # Without this, large columns saturate every unit.
  standard <- standardiser(train)
  prepare <- pick(standard, function(X) as_dense(standard(X)))
  X <- prepare(train$X)
  model <- if (is.data.frame(X)) {
    net(any_formula(X), cbind(X, y = train$y), linout = task == "numbers")
  } else if (task == "numbers") {
    net(X, train$y, linout = TRUE)
  } else if (task == "two" && runif(1) < 0.5) {
    net(X, as_label(train$y), entropy = TRUE)
  } else {
    net(X, nnet::class.ind(train$y), softmax = TRUE)
  }
  plain_fit(model, task, function(X) predict(model, X), prepare = prepare)
}

# `machine` fits from a formula and data, or from a matrix and an outcome.
fit_machine <- function(train, machine) {
  # Both libraries give up scaling if a column is constant, and may then take minutes.
  is_scaled <- all(lengths(lapply(train$X, unique)) > 1)
  standard <- if (is_scaled) identity else standardiser(train)
  prepare <- pick(standard, function(X) as_dense(standard(X)))
  X <- prepare(train$X)
  model <- if (is.data.frame(X)) {
    product <- if (runif(1) < 0.3) paste(names(X)[1:2], collapse = ":")
    machine(reformulate(c(names(X), product), "y"), cbind(X, y = train$y))
  } else {
    machine(X, train$y)
  }
  list(model = model, prepare = prepare)
}

fit_svm <- function(train, task) {
  shares <- is_classes(task) && runif(1) < 0.6
  fitted <- fit_machine(train, function(...) {
    kernel <- pick("linear", "polynomial", "radial", "radial")
    e1071::svm(..., kernel = kernel, degree = pick(2:4), coef0 = pick(0, 1), probability = shares)
  })
  model <- fitted$model
  own <- function(X) predict(model, X)
  probabilities <- function(X) {
    attr(predict(model, X, probability = TRUE), "probabilities")[, levels(train$y)]
  }
  decisions <- function(X) {
    values <- attr(predict(model, X, decision.values = TRUE), "decision.values")
    if (colnames(values) == "churn/stay") values else -values
  }
  response <- if (shares) {
    probabilities
  } else if (!is_classes(task)) {
    own
  }
  plain_fit(model, task, response, if (task == "two") decisions, own, fitted$prepare)
}

fit_ksvm <- function(train, task) {
  shares <- is_classes(task) && runif(1) < 0.6
  kernel <- pick(list(
    kernlab::vanilladot(),
    kernlab::polydot(pick(2, 3), 0.2, pick(0, 1)),
    kernlab::rbfdot(0.1),
    kernlab::rbfdot(2)
  ))
  fitted <- fit_machine(train, function(...) {
    kernlab::ksvm(..., kernel = kernel, prob.model = shares)
  })
  own <- function(type) function(X) kernlab::predict(fitted$model, X, type = type)
  response <- if (shares) {
    own("probabilities")
  } else if (!is_classes(task)) {
    own("response")
  }
  score <- if (task == "two") own("decision")
  plain_fit(fitted$model, task, response, score, own("response"), fitted$prepare)
}

fit_ranger <- function(train, task) {
  votes <- is_classes(task) && runif(1) < 0.4
  model <- ranger::ranger(
    y ~ .,
    train$data,
    num.trees = pick(1, 6, 20),
    probability = is_classes(task) && !votes,
    respect.unordered.factors = pick("ignore", "order", "partition"),
    num.threads = 1
  )
  if (task == "survival") {
    return(plain_fit(model, task, function(X) rowSums(predict(model, X, num.threads = 1)$chf)))
  }
  own <- function(X, ...) predict(model, X, num.threads = 1, ...)$predictions
  if (!votes) {
    return(plain_fit(model, task, own))
  }
  # The library breaks a tied vote at random, and pfi gives it to the first class.
  plain_fit(model, task, NULL, class = function(X) {
    counts <- apply(own(X, predict.all = TRUE), 1, tabulate, nlevels(train$y))
    factor(levels(train$y)[apply(counts, 2, which.max)])
  })
}

fit_rfsrc <- function(train, task) {
  is_survival <- task == "survival"
  model <- randomForestSRC::rfsrc(
    if (is_survival) Surv(time, status) ~ . else y ~ .,
    if (is_survival) cbind(train$X, unclass(train$y)) else train$data,
    ntree = pick(1, 6, 20),
    nodesize = pick(1, 5),
    samptype = pick("swor", "swr")
  )
  plain_fit(model, task, function(X) predict(model, X)$predicted)
}

fit_gbm <- function(train, task) {
  distribution <- switch(
    task,
    numbers = pick("gaussian", "laplace"),
    counts = "poisson",
    two = pick("bernoulli", "adaboost"),
    many = "multinomial",
    survival = "coxph"
  )
  # The library refuses logical columns.
  prepare <- function(X) replace(X, TRUE, lapply(X, function(x) if (is.logical(x)) x + 0 else x))
  data <- cbind(prepare(train$X), y = if (task == "two") as_label(train$y) else train$y)
  trees <- pick(3, 25)
  model <- gbm::gbm(
    y ~ .,
    distribution,
    data,
    n.trees = trees,
    interaction.depth = pick(1, 3),
    n.minobsinnode = 3
  )
  own <- function(type) function(X) predict(model, X, n.trees = trees, type = type)
  plain_fit(model, task, own("response"), own("link"), prepare = prepare)
}

fit_xgboost <- function(train, task) {
  prepare <- any_matrix()
  objectives <- c(
    numbers = "reg:squarederror",
    positive = "reg:gamma",
    counts = "count:poisson",
    two = "binary:logistic",
    many = "multi:softprob",
    survival = "survival:cox"
  )
  y <- train$y
  label <- if (task == "survival") y[, "time"] * (2 * y[, "status"] - 1) else as_label(y)
  model <- xgboost::xgb.train(
    c(
      list(objective = objectives[[task]], max_depth = pick(1, 3, 6), nthread = 1, seed = 1),
      if (task == "many") list(num_class = nlevels(y))
    ),
    xgboost::xgb.DMatrix(prepare(train$X), label = label, nthread = 1),
    nrounds = pick(2, 10, 40)
  )
  own <- function(margin) function(X) predict(model, X, outputmargin = margin)
  plain_fit(model, task, own(FALSE), own(TRUE), prepare = prepare, precision = "single")
}

fit_lightgbm <- function(train, task) {
  prepare <- any_matrix()
  objective <- switch(
    task,
    numbers = pick("regression", "huber"),
    positive = "gamma",
    counts = "poisson",
    two = "binary",
    many = "multiclass"
  )
  categories <- if (runif(1) < 0.5) unname(which(vapply(train$X, is.factor, TRUE)))
  model <- lightgbm::lgb.train(
    list(
      objective = objective,
      num_class = if (task == "many") nlevels(train$y) else 1,
      num_leaves = pick(2, 8),
      min_data_in_leaf = 3,
      min_data_per_group = 3,
      zero_as_missing = runif(1) < 0.2,
      num_threads = 1
    ),
    lightgbm::lgb.Dataset(
      prepare(train$X),
      label = as_label(train$y),
      categorical_feature = if (length(categories) > 0) categories
    ),
    nrounds = pick(2, 20),
    verbose = -1
  )
  own <- function(type) function(X) predict(model, X, type = type)
  plain_fit(model, task, own("response"), own("raw"), prepare = prepare)
}

# `train_spec` fits a parsnip spec.
fit_tidy <- function(task, train_spec) {
  mode <- if (is_classes(task)) "classification" else "regression"
  linear <- switch(
    task,
    two = parsnip::logistic_reg,
    many = parsnip::multinom_reg,
    parsnip::linear_reg
  )
  spec <- pick(list(
    linear(penalty = 0.02, engine = "glmnet"),
    parsnip::rand_forest(mode, trees = 5),
    parsnip::decision_tree(mode, min_n = 5)
  ))
  model <- train_spec(spec)
  own <- function(X) as.matrix(predict(model, X, type = if (is_classes(task)) "prob"))
  plain_fit(model, task, own)
}

fit_caret <- function(train, task) {
  method <- pick(if (task != "many") "glm", "rpart", "rf")
  grid <- switch(method, rpart = data.frame(cp = 0.001), rf = data.frame(mtry = 1))
  arguments <- list(
    y ~ .,
    train$data,
    method = method,
    preProcess = pick(list(NULL, c("center", "scale"), c("zv", "spatialSign"), c("zv", "pca"))),
    tuneGrid = grid,
    trControl = caret::trainControl("none")
  )
  model <- do.call(caret::train, c(arguments, if (method == "rf") list(ntree = 7)))
  plain_fit(model, task, function(X) {
    as.matrix(predict(model, X, type = if (is_classes(task)) "prob" else "raw"))
  })
}

fit_mlr3 <- function(train, task) {
  kind <- if (is_classes(task)) "classif" else "regr"
  id <- pick("rpart", "ranger", switch(task, numbers = "lm", two = "log_reg"))
  type <- if (kind == "regr") "response" else "prob"
  learner <- mlr3::lrn(paste0(kind, ".", id), predict_type = type)
  if (id == "ranger") {
    learner$param_set$set_values(num.trees = 5)
  }
  learner$train(
    if (kind == "regr") {
      mlr3::as_task_regr(train$data, target = "y")
    } else {
      # For pfi the positive class is the second, and a tie goes to the other.
      mlr3::as_task_classif(train$data, target = "y", positive = if (task == "two") "churn")
    }
  )
  plain_fit(learner, task, function(X) {
    prediction <- learner$predict_newdata(X)
    if (kind == "regr") prediction$response else prediction$prob[, levels(train$y)]
  })
}

differential_models <- local({
  entry <- function(packages, tasks, fit, missing = FALSE, native = 0.5, slow = FALSE) {
    as.list(environment())
  }
  basic <- c("numbers", "two", "many")
  families <- c("numbers", "positive", "counts", "two", "two")
  list(
    lm = entry(NULL, c("numbers", "numbers", "positive"), function(train, task) {
      model <- lm(any_formula(train$X), train$data)
      plain_fit(model, task, function(X) predict(model, X))
    }),
    glm = entry(NULL, families, function(train, task) {
      by_type(glm(any_formula(train$X), any_family(task), train$data), task)
    }),
    glmnet = entry(c("glmnet", "Matrix"), c(basic, "counts", "survival"), fit_glmnet),
    relaxed_glmnet = entry(
      c("glmnet", "Matrix"),
      c(basic, "survival"),
      slow = TRUE,
      function(train, task) fit_glmnet(train, task, relax = TRUE)
    ),
    mgcv = entry("mgcv", families, fit_mgcv),
    survival = entry("survival", "survival", fit_survival),
    nnet = entry("nnet", basic, fit_nnet),
    multinom = entry("nnet", c("two", "many", "many"), function(train, task) {
      model <- nnet::multinom(any_formula(train$X), train$data, trace = FALSE)
      plain_fit(model, task, function(X) predict(model, X, "probs"))
    }),
    svm = entry("e1071", basic, fit_svm),
    ksvm = entry("kernlab", basic, fit_ksvm),
    rpart = entry("rpart", c(basic, "counts", "survival"), missing = TRUE, function(train, task) {
      model <- rpart::rpart(
        y ~ .,
        train$data,
        method = switch(task, numbers = "anova", counts = "poisson", survival = "exp", "class"),
        control = list(cp = 0, minsplit = pick(4, 20), usesurrogate = pick(0:2), xval = 0)
      )
      own <- function(X, ...) predict(model, X, ...)
      plain_fit(model, task, own, class = function(X) own(X, type = "class"))
    }),
    ranger = entry("ranger", c(basic, "survival"), fit_ranger, missing = TRUE),
    rfsrc = entry("randomForestSRC", c(basic, "survival"), fit_rfsrc),
    randomForest = entry("randomForest", basic, function(train, task) {
      model <- randomForest::randomForest(train$X, train$y, ntree = pick(1, 6, 20))
      type <- if (is_classes(task)) "prob" else "response"
      plain_fit(model, task, function(X) predict(model, X, type = type))
    }),
    gbm = entry("gbm", c(basic, "counts", "survival"), fit_gbm, missing = TRUE),
    xgboost = entry(
      c("xgboost", "Matrix"),
      c(basic, "positive", "counts", "survival"),
      fit_xgboost,
      missing = TRUE
    ),
    lightgbm = entry(
      c("lightgbm", "Matrix"),
      c(basic, "positive", "counts"),
      fit_lightgbm,
      missing = TRUE
    ),
    parsnip = entry(
      c("parsnip", "glmnet", "ranger", "rpart"),
      basic,
      slow = TRUE,
      function(train, task) fit_tidy(task, function(spec) fit(spec, y ~ ., train$data))
    ),
    workflows = entry(
      c("workflows", "recipes", "parsnip", "glmnet", "ranger", "rpart"),
      basic,
      slow = TRUE,
      function(train, task) {
        recipe <- recipes::recipe(y ~ ., train$data) |>
          recipes::step_dummy(recipes::all_factor_predictors()) |>
          recipes::step_zv(recipes::all_predictors()) |>
          recipes::step_normalize(recipes::all_numeric_predictors())
        if (runif(1) < 0.5) {
          recipe <- recipes::step_pca(recipe, recipes::all_numeric_predictors(), num_comp = 3)
        }
        fit_tidy(task, function(spec) fit(workflows::workflow(recipe, spec), train$data))
      }
    ),
    caret = entry(c("caret", "rpart", "randomForest"), basic, fit_caret, slow = TRUE),
    mlr3 = entry(c("mlr3", "mlr3learners", "ranger", "rpart"), basic, fit_mlr3, slow = TRUE)
  )
})
