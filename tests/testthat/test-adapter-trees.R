# catboost, grf, partykit and the tree libraries that go through predict().

train <- mixed_data(150)
test <- mixed_data(60, seed = 2)
holey_train <- mixed_data(150, missing = TRUE)
holey_test <- mixed_data(60, seed = 2, missing = TRUE)

# The same rows as another reader might give them.
disguise <- function(data) {
  data$f <- rotate_levels(data$f)
  data$o <- rotate_levels(data$o)
  data$k <- as.double(data$k)
  rev(data)
}

# `expect_adapter()` on disguised data, against the library's `own` predictions for the plain data.
expect_library <- function(model, data, y, own, score = plain_mse, engine = "predict", ...) {
  predict <- function(X) {
    X[c("f", "o")] <- Map(factor, X[c("f", "o")], lapply(data[c("f", "o")], levels))
    X[c("o", "k")] <- list(as.ordered(X$o), as.integer(X$k))
    own(X[mixed_features])
  }
  expect_adapter(model, disguise(data), y, predict, score, engine, ...)
}

expect_declined <- function(reason, model, X, y = NULL, ...) {
  result <- run_briefly(model, X, y, ...)
  expect_engine(result, "predict")
  expect_match(glance(result)$engine_reason, reason, fixed = TRUE)
  invisible(result)
}

expect_seen <- function(model, y, seen = train, new = test) {
  says_so <- function(data) {
    printed <- capture_output(print(suppressWarnings(run_briefly(model, data, y))), width = 200)
    grepl("training rows, so", printed, fixed = TRUE)
  }
  expect_true(says_so(seen))
  expect_false(says_so(new))
}

test_that("a table of nodes with weights gives the ratio of its sums", {
  nodes <- data.frame(
    tree = rep(1:2, each = 3),
    left = c(2, NA, NA),
    right = c(3, NA, NA),
    column = rep(1:2, each = 3),
    threshold = rep(c(0, 2), each = 3),
    value = 1e9 * c(NA, 0.3, 2.1, NA, 0, 7.1),
    weight = c(NA, 0.1, 0.3, NA, 0, 1.3)
  )
  own <- function(X) {
    total <- function(column) column[2 + (X$a > 0)] + column[5 + (X$b > 2)]
    total(nodes$value) / total(nodes$weight)
  }
  .S3method("pfi_adapter", "pfi_test_weighted", function(estimator, ...) {
    new_pfi_adapter(function(estimator, X) own(X), features = c("a", "b"), native = function(...) {
      native_trees(nodes, link = estimator$link)
    })
  })
  model <- structure(list(), class = "pfi_test_weighted")
  check <- function() {
    y <- own(test) + 1e8 * test$k
    expect_adapter(model, test, y, own, plain_mse, "native", features = c("a", "b"))
  }
  check()
  nodes$weight <- 0.5
  check()
  model$link <- "exp"
  expect_error(run_briefly(model, test, own(test)), "take no", class = "pfi_error_argument")
})

test_that("a double threshold splits as rounding to single does", {
  as_single <- function(x) readBin(writeBin(x, raw(), 4), "double", length(x), 4)
  singles <- as_single(c(0.1, 0.3, -0.7, -0.1, 1, -1, 0, -0, 1e-40, 123456.79, 3.4028234e38))
  thresholds <- single_thresholds(singles)
  expect_identical(as_single(thresholds), singles)
  expect_true(all(as_single(-just_below(-thresholds)) > singles))
  expect_identical(just_below(c(1, -1, 0)), c(1 - 2^-53, -1 - 2^-52, -2^-1074))
})

# catboost ----

boost <- function(X, y, ..., baseline = NULL) {
  settings <- list(iterations = 15, depth = 3, learning_rate = 0.3, thread_count = 1, ...)
  catboost::catboost.train(
    catboost::catboost.load_pool(X, y, baseline = baseline),
    params = c(settings, logging_level = "Silent", allow_writing_files = FALSE)
  )
}

boosted <- function(model, type = "RawFormulaVal", ...) {
  function(X) predict(model, catboost::catboost.load_pool(X), prediction_type = type, ...)
}

test_that("catboost is native with numbers, one-hot factors and missing values", {
  needs("catboost")
  # The library hashes a missing label like any other, so it needs an effect to be split on.
  shifted <- function(data) data$y + 4 * is.na(data$f) + 4 * is.na(data$a)
  for (policy in c("SymmetricTree", "Depthwise", "Lossguide")) {
    model <- boost(
      holey_train[mixed_features],
      shifted(holey_train),
      one_hot_max_size = 5,
      grow_policy = policy,
      nan_mode = if (policy == "Depthwise") "Max" else "Min"
    )
    expect_library(model, holey_test, shifted(holey_test), boosted(model), engine = "native")
  }
  as_text <- transform(holey_test, f = as.character(f))
  expect_own_score(plain_mse(test$y, boosted(model)(holey_test[1:5])), model, as_text, test$y)
  expect_error(
    run_briefly(model, transform(test, f = as.integer(f)), "y"),
    "takes f as categories",
    class = "pfi_error_column"
  )
  expect_error(run_briefly(model, numeric_part(test), test$y), class = "pfi_error_column")
})

test_that("catboost's values on a border go where their singles go", {
  needs("catboost")
  X <- cbind(a = rep(1:10, 10) / 10, b = rep(1:10, each = 10) / 10)
  model <- boost(X, rowSums(X))
  borders <- (X + 0.05) * (1 + c(-4, -1, 0, 1, 4, 9, -9, 2) * 1e-8)
  expect_native(model, borders, rowSums(X))
})

test_that("catboost's statistics of categories go through predict()", {
  needs("catboost")
  model <- boost(train[mixed_features], train$y)
  expect_library(model, test, test$y, boosted(model))
  expect_declined("one_hot_max_size", model, test, "y")
})

test_that("each of catboost's losses has its meaning", {
  needs("catboost", "survival")
  X <- test[c("a", "b", "k")]
  check <- function(objective, name, type, score, ..., label = train[[name]], y = test[[name]]) {
    model <- boost(train[names(X)], label, loss_function = objective)
    expected <- score(y, boosted(model, type)(X))
    expect_own_score(expected, model, rev(X), y, ..., engines = both_engines)
  }
  labelled <- function(y, p) plain_log_loss(y, `colnames<-`(p, levels(y)))
  error <- function(y, class) plain_error(y, levels(y)[class + 1])
  check("Logloss", "two", "Probability", plain_log_loss, loss = "log_loss")
  check("MultiClass", "three", "Probability", labelled, loss = "log_loss")
  check("MultiClass", "two", "Probability", labelled, loss = "log_loss")
  check("MultiClassOneVsAll", "three", "Class", error, loss = "error_rate")
  check("Poisson", "count", "Exponent", plain_mse, loss = "mse")
  check("Quantile:alpha=0.8", "y", "RawFormulaVal", loss = pinball_loss(0.8), function(y, p) {
    mean((y - p) * (0.8 - (y < p)))
  })
  check(
    "MultiClass",
    label = c(9, 2, 5)[train$three],
    y = c(9, 2, 5)[test$three],
    type = "Class",
    score = function(y, class) plain_error(y, c(2, 5, 9)[class + 1]),
    loss = "error_rate"
  )
  check(
    "Cox",
    label = exp(train$y / 3),
    y = survival::Surv(exp(test$y / 3)),
    type = "RawFormulaVal",
    score = function(y, p) survival::concordance(y ~ p, reverse = TRUE)$concordance
  )
})

test_that("catboost takes an offset, options, and a matrix without names", {
  needs("catboost")
  X <- unname(numeric_part(test))
  model <- boost(unname(numeric_part(train)), train$y, baseline = cbind(2 * train$a))
  expected <- plain_mse(test$y, boosted(model)(X) + 2 * test$a)
  expect_own_score(expected, model, X, test$y, offset = 2 * test$a, engines = both_engines)
  model <- boost(numeric_part(train), train$y)
  expected <- plain_mse(test$y, boosted(model, ntree_end = 5)(X))
  expect_own_score(expected, model_options(model, ntree_end = 5), numeric_part(test), test$y)
  model$cpp_obj <- list2env(list(raw = model$cpp_obj$raw[1:200]))
  expect_error(run_briefly(model, X, test$y), "damaged", class = "pfi_error_model")
})

# grf ----

test_that("grf's forests are native, with empty leaves, weights and missing values", {
  needs("grf")
  numbers <- function(data) as.data.frame(numeric_part(data))
  X <- numbers(holey_test)
  settings <- list(
    list(),
    list(honesty = FALSE),
    list(honesty.prune.leaves = FALSE),
    list(sample.weights = rep(1:3, 50) / 7)
  )
  for (setting in settings) {
    grow <- function(forest, y) {
      rlang::exec(forest, numbers(holey_train), y, num.trees = 30, seed = 1, !!!setting)
    }
    own <- function(X) predict(model, X[mixed_features])$predictions
    shifted <- function(data) data$y + 5 * is.na(data$b)
    model <- grow(grf::regression_forest, shifted(holey_train))
    expect_adapter(model, rev(X), shifted(holey_test), own, plain_mse, "native")
    for (name in c("two", "three")) {
      model <- grow(grf::probability_forest, holey_train[[name]])
      y <- rotate_levels(holey_test[[name]])
      expect_adapter(model, rev(X), y, own, plain_log_loss, "native", loss = "log_loss")
    }
  }
  expect_seen(model, "three", cbind(numbers(holey_train), train[9]), cbind(X, test[9]))
})

test_that("grf's pruned roots, local corrections and damage are noticed", {
  needs("grf")
  X <- numeric_part(test)
  model <- grf::regression_forest(
    numeric_part(train)[1:40, ],
    train$y[1:40],
    60,
    seed = 1,
    min.node.size = 1
  )
  expect_true(any(unlist(model[["_root_nodes"]]) > 0))
  expect_native(model, X, test$y)
  local <- model_options(model, linear.correction.variables = 1, ll.lambda = 0.1)
  expect_declined("local linear", local, X, test$y)
  model[["_split_vars"]][[1]][] <- 99
  expect_error(run_briefly(model, X, test$y), "damaged", class = "pfi_error_model")
})

# partykit ----

deep <- function(...) partykit::ctree_control(alpha = 0.9, minsplit = 8, minbucket = 3, ...)

test_that("a partykit tree is native, with missing values that follow the majority", {
  needs("partykit", "rpart")
  own <- function(type) function(X) predict(model, X, type = type)
  withr::local_options(na.action = "na.pass")
  model <- partykit::ctree(y ~ a + log(b) + k + f + o, holey_train, control = deep(majority = TRUE))
  withr::with_options(
    list(na.action = "na.omit"),
    result <- run_briefly(model, disguise(holey_test))
  )
  expect_equal(baseline_loss(result), plain_mse(test$y, own("response")(holey_test)))
  expect_library(model, holey_test, test$y, own("response"), engine = "native")
  for (name in c("two", "three")) {
    formula <- reformulate(mixed_features, name)
    model <- partykit::ctree(formula, train, control = deep(majority = TRUE))
    check <- function(...) expect_library(model, test, test[[name]], ..., engine = "native")
    check(own("prob"), plain_log_loss, loss = "log_loss")
    check(own("response"), plain_error, loss = "error_rate")
  }
  expect_seen(model, "three")
  # These splits are open on the right, and some have the larger values first.
  model <- partykit::as.party(rpart::rpart(y ~ a + k, train))
  halves <- transform(test, a = a + 0.125, k = k + 0.5)
  expect_native(model, halves)
})

test_that("what partykit leaves to chance, to surrogates or to many branches is declined", {
  needs("partykit")
  grow <- function(...) partykit::ctree(y ~ a + b + k + f + o, train, control = deep(...))
  expect_declined("at random", grow(), holey_test)
  expect_declined("surrogate", grow(maxsurrogate = 2), holey_test)
  expect_declined("multiway", grow(multiway = TRUE, majority = TRUE), test)
  # A level that an earlier split has sent elsewhere is no matter of chance.
  by_level <- function(data) transform(data, y = 10 * as.integer(f) + a)
  expect_native(partykit::ctree(y ~ f, by_level(train)), by_level(test))
})

test_that("partykit's forest is native, whether honest or unscaled", {
  needs("partykit")
  withr::local_seed(1)
  grow <- function(name, ...) {
    formula <- reformulate(mixed_features, name)
    partykit::cforest(formula, train, ntree = 4, control = deep(majority = TRUE), ...)
  }
  model <- grow("y")
  expect_library(model, test, test$y, function(X) predict(model, X), engine = "native")
  expect_native(model_options(model, scale = FALSE), test)
  model <- grow("three")
  own <- function(X) predict(model, X, type = "prob")
  expect_library(model, test, test$three, own, plain_log_loss, "native", loss = "log_loss")
  expect_native(grow("two", perturb = list(replace = FALSE, fraction = c(0.5, 0.4))), test)
})

test_that("conditional trees take survival times, and several outcomes", {
  needs("partykit", "party", "survival")
  seen <- outcome_data(150)
  data <- outcome_data(60, seed = 2)
  # Some leaves never reach their median.
  seen$status[seen$a < -0.5] <- 0
  for (ctree in list(partykit::ctree, party::ctree)) {
    model <- ctree(survival::Surv(time, status) ~ a + b, seen)
    times <- suppressWarnings(predict(model, newdata = data))
    expect_true(any(times == Inf))
    expected <- survival::concordance(survival::Surv(time, status) ~ rank(times), data)
    expect_own_score(expected$concordance, model, data)
    model <- ctree(y + count ~ a + b, seen)
    predicted <- predict(model, newdata = data)
    predicted <- if (is.data.frame(predicted)) as.matrix(predicted) else do.call(rbind, predicted)
    expect_own_score(colMeans((cbind(data$y, data$count) - predicted)^2), model, data)
  }
})

test_that("trees of models score as their predict() does, offsets included", {
  needs("partykit")
  own <- function(X) predict(model, X, type = "response")
  model <- partykit::lmtree(y ~ a + b | k + f + o, train, minsize = 40)
  expect_library(model, test, test$y, own)
  model <- partykit::glmtree(two ~ a + b + k | f + o, train, family = binomial, minsize = 40)
  expect_library(model, test, test$two, own, plain_log_loss)
  data <- outcome_data(60, seed = 2)
  model <- partykit::glmtree(
    count ~ a | site,
    outcome_data(),
    offset = log(exposure),
    family = poisson
  )
  result <- expect_own_score(plain_mse(data$count, own(data)), model, data, loss = "mse")
  expect_setequal(result$feature, c("a", "site"))
})

# Through predict() ----

test_that("party's trees and forests score as their predict() does", {
  needs("party")
  withr::local_seed(1)
  forest <- function(...) {
    party::cforest(..., controls = party::cforest_unbiased(ntree = 5, mtry = 3))
  }
  for (grow in list(party::ctree, forest)) {
    model <- grow(y ~ a + b + k + f + o, data = holey_train)
    expect_library(model, holey_test, test$y, function(X) predict(model, newdata = X))
    model <- grow(three ~ a + b + k + f + o, data = train)
    shares <- function(X) {
      `colnames<-`(do.call(rbind, predict(model, newdata = X, type = "prob")), levels(train$three))
    }
    expect_library(model, test, test$three, shares, plain_log_loss, loss = "log_loss")
    expect_own_score(
      plain_error(test$three, predict(model, newdata = test)),
      model,
      test,
      loss = "error_rate"
    )
  }
  expect_seen(model, "three")
  expect_error(
    run_briefly(model, transform(test, k = k / 2)),
    "fractions",
    class = "pfi_error_column"
  )
})

test_that("C5.0 has its own classes and its probabilities", {
  needs("C50")
  own <- function(type) function(X) predict(model, X, type = type)
  model <- C50::C5.0(holey_train[mixed_features], train$three, trials = 3)
  expect_library(model, holey_test, test$three, own("prob"), plain_log_loss, loss = "log_loss")
  model <- C50::C5.0(two ~ a + b + k + f + o, train, rules = TRUE)
  expect_own_score(
    plain_log_loss(test$two, own("prob")(test)),
    model,
    disguise(test),
    loss = "log_loss"
  )
  costs <- matrix(c(0, 1, 5, 0), 2, dimnames = rep(list(levels(train$two)), 2))
  model <- C50::C5.0(train[mixed_features], train$two, costs = costs)
  expect_library(model, test, test$two, own("class"), plain_error, loss = "error_rate")
  expect_error(run_briefly(model, test, "two", loss = "log_loss"), "costs")
})

test_that("Cubist takes neighbours, and knows its labels", {
  needs("Cubist")
  model <- Cubist::cubist(holey_train[mixed_features], train$y, committees = 2)
  expect_library(model, holey_test, test$y, function(X) predict(model, X))
  expected <- plain_mse(test$y, predict(model, test, neighbors = 3))
  expect_own_score(expected, model_options(model, neighbors = 3), test, "y")
  relabel <- function(data) transform(data, f = factor(f, labels = c("a b", "c-d", "e.", "<5")))
  model <- Cubist::cubist(relabel(train)[mixed_features], train$y)
  expect_own_score(plain_mse(test$y, predict(model, relabel(test))), model, relabel(test), "y")
  expect_error(run_briefly(model, test, "y"), "never saw", class = "pfi_error_column")
  as_text <- function(data) transform(data, f = as.character(f))
  model <- Cubist::cubist(as_text(holey_train)[mixed_features], train$y)
  expect_own_score(plain_mse(test$y, predict(model, holey_test)), model, as_text(holey_test), "y")
})

# The call has to hold the formula itself.
bart <- function(x, y, ...) {
  settings <- list(ntree = 10, ndpost = 10, nskip = 30, keeptrees = TRUE, verbose = FALSE, seed = 1)
  rlang::inject(dbarts::bart(!!x, !!y, !!!settings, !!!list(...)))
}

test_that("dbarts gives its posterior mean, whatever the order of the levels", {
  needs("dbarts")
  own <- function(X) colMeans(predict(model, X))
  model <- bart(train[mixed_features], train$y)
  expect_library(model, test, test$y, own)
  expect_seen(model, "y")
  complete <- stats::complete.cases(holey_test)
  result <- suppressWarnings(run_briefly(model, holey_test, "y"))
  expect_equal(baseline_loss(result), plain_mse(test$y[complete], own(test[complete, 1:5])))
  model <- bart(log(y + 9) ~ a + log(b) + two, train)
  flipped <- transform(test, two = rotate_levels(two))
  expect_own_score(plain_mse(log(test$y + 9), own(test)), model, flipped)
  flipped$two <- test$three
  expect_error(run_briefly(model, flipped), "more levels", class = "pfi_error_column")
})

test_that("dbarts keeps the offsets that its predict() forgets, and says when it has no trees", {
  needs("dbarts")
  X <- numeric_part(train)
  model <- bart(X, as.integer(train$two) - 1, binaryOffset = 0.7)
  expected <- plain_log_loss(train$two, colMeans(pnorm(model$yhat.train)))
  expect_equal(baseline_loss(suppressWarnings(run_briefly(model, X, train$two))), expected)
  model <- dbarts::bart2(
    y ~ b + k,
    train,
    offset = 2 * a,
    n.trees = 5,
    n.samples = 5,
    n.burn = 20,
    n.chains = 2,
    n.threads = 1,
    keepTrees = TRUE,
    verbose = FALSE
  )
  saved <- serialize(model, NULL)
  expect_error(run_briefly(model, train), class = "pfi_error_offset")
  result <- suppressWarnings(run_briefly(model, train, offset = 2 * train$a))
  expect_equal(baseline_loss(result), plain_mse(train$y, model$yhat.train.mean))
  expect_error(run_briefly(unserialize(saved), test), "lost its", class = "pfi_error_model")
  model <- dbarts::bart2(
    X,
    train$y,
    n.trees = 5,
    n.samples = 5,
    n.burn = 20,
    n.chains = 1,
    keepTrees = TRUE,
    updateState = FALSE,
    verbose = FALSE
  )
  X <- numeric_part(test)
  expect_own_score(plain_mse(test$y, colMeans(predict(model, X))), model, X, test$y)
  lost <- unserialize(serialize(model, NULL))
  expect_error(run_briefly(lost, X, test$y), "lost its", class = "pfi_error_model")
  model$fit <- NULL
  expect_error(run_briefly(model, test), "keeptrees", class = "pfi_error_model")
})

ensemble <- function(y, learners, ...) {
  suppressPackageStartupMessages(SuperLearner::SuperLearner(
    y,
    train[mixed_features],
    SL.library = learners,
    cvControl = list(V = 2),
    env = asNamespace("SuperLearner"),
    ...
  ))
}

test_that("SuperLearner scores its ensemble, with the levels that its learners know", {
  needs("SuperLearner", "glmnet")
  withr::local_seed(1)
  own <- function(X) drop(predict(model, X)$pred)
  model <- ensemble(train$y, c("SL.mean", "SL.glm", "SL.glmnet"))
  # glmnet's wrapper codes a factor by the order of its levels.
  model$coef[] <- c(0, 0.5, 0.5)
  expect_library(model, test, test$y, own)
  model <- ensemble(as.integer(train$two) - 1, c("SL.mean", "SL.glm"), family = binomial())
  suppressMessages(expect_library(model, test, test$two, own, plain_log_loss))
})

# Around them ----

test_that("parsnip and caret score these models as their own predict() does", {
  needs("parsnip", "caret", "C50", "Cubist", "dbarts", "grf", "party", "catboost")
  withr::local_seed(1)
  # Its one-hot coding needs that.
  withr::local_package("parsnip")
  specs <- list(
    parsnip::decision_tree("classification", "C5.0"),
    parsnip::rand_forest("classification", "grf", trees = 20)
  )
  for (spec in specs) {
    model <- fit(spec, two ~ a + b + f, train)
    expected <- plain_log_loss(test$two, predict(model, test, type = "prob")$.pred_yes)
    result <- expect_own_score(expected, model, disguise(test), loss = "log_loss")
  }
  expect_engine(result, "native")
  # parsnip predicts BART by random draws, so both need pfi's stream.
  spec <- parsnip::set_engine(
    parsnip::bart("regression", trees = 5),
    "dbarts",
    ndpost = 9,
    nskip = 9
  )
  model <- fit(spec, y ~ a + b + f, train)
  called <- run_briefly(model, test, method = function(model, X) predict(model, X)$.pred)
  expect_own_score(baseline_loss(called), model, disguise(test))
  by_caret <- function(y, method, grid, ...) {
    control <- caret::trainControl("none", classProbs = is.factor(y))
    caret::train(train[c("a", "b", "f")], y, method, tuneGrid = grid, trControl = control, ...)
  }
  model <- by_caret(train$y, "cubist", data.frame(committees = 1, neighbors = 3))
  expected <- plain_mse(test$y, predict(model, test))
  expect_own_score(expected, model, disguise(test), "y")
  # With an option the model inside is called, and still needs the tuned value.
  expect_own_score(expected, model_options(model, unused = TRUE), test, "y")
  grid <- data.frame(
    depth = 2,
    learning_rate = 0.3,
    iterations = 9,
    l2_leaf_reg = 1,
    rsm = 1,
    border_count = 32
  )
  models <- list(
    by_caret(train$two, "ctree", data.frame(mincriterion = 0.5)),
    by_caret(train$two, "C5.0", data.frame(trials = 2, model = "tree", winnow = FALSE)),
    by_caret(
      train$two,
      catboost::catboost.caret,
      grid,
      one_hot_max_size = 4,
      logging_level = "Silent",
      allow_writing_files = FALSE
    )
  )
  for (model in models) {
    expected <- plain_log_loss(test$two, predict(model, test[c("a", "b", "f")], "prob")$yes)
    expect_own_score(expected, model, disguise(test), "two", loss = "log_loss")
  }
})

test_that("these models work when read from a file, before their packages are loaded", {
  needs("catboost", "grf", "partykit", "party", "C50", "Cubist", "dbarts", "SuperLearner")
  withr::local_seed(1)
  X <- train[mixed_features]
  formula <- stats::as.formula("y ~ a + b + f", globalenv())
  models <- list(
    boost(X, train$y, one_hot_max_size = 4),
    grf::regression_forest(X[1:3], train$y, num.trees = 10),
    Cubist::cubist(X, train$y),
    bart(X, train$y),
    ensemble(train$y, c("SL.mean", "SL.glm")),
    partykit::ctree(formula, train),
    party::ctree(formula, train),
    C50::C5.0(X, train$two)
  )
  score <- function(models, data) {
    outcomes <- rep(c("y", "two"), c(7, 1))
    run <- function(model, y) {
      pfi::pfi_importance(model, data, y, n_permutations = 2, random_state = 1)
    }
    lapply(Map(run, models, outcomes), `[[`, "importance")
  }
  # This also has dbarts store its trees.
  expected <- score(models, test)
  expect_equal(in_new_process(score, models, test), expected)
})

test_that("an unknown class gets its data as `newdata`, and a failure points to `method`", {
  .S3method("predict", "pfi_test_late", function(object, scale = 2, newdata) 5 + scale * newdata$a)
  .S3method("predict", "pfi_test_passing", function(object, ...) NextMethod())
  .S3method("predict", "pfi_test_early", function(object, x) 5 + 2 * x$a)
  classes <- list("late", c("passing", "late"), "early", c("early", "late"))
  for (class in classes) {
    model <- structure(list(), class = paste0("pfi_test_", class))
    expect_adapter(model, test["a"], test$y, function(X) 5 + 2 * X$a, plain_mse, features = "a")
  }
  failures <- list(
    function(object, ...) seq_len(7) / 2,
    function(object, ...) seq_len(nrow(test)) / 2,
    function(object, newdata) stop("no"),
    function(object, newdata) list(1, 2)
  )
  for (failure in failures) {
    .S3method("predict", "pfi_test_failing", failure)
    model <- structure(list(), class = "pfi_test_failing")
    expect_error(despite_baseline(run_briefly(model, test["a"], test$y)), "method = function")
  }
})
