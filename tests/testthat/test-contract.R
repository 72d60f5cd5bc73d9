train <- mixed_data(200)
test <- mixed_data(seed = 2)

# Registers an adapter that, like another package's, sees only what pfi exports.
register_outside <- function(class, method) {
  exports <- mget(getNamespaceExports("pfi"), asNamespace("pfi"), inherits = TRUE)
  environment(method) <- list2env(exports, parent = asNamespace("stats"))
  .S3method("pfi_adapter", class, method)
}

register_outside("pfi_test_curves", function(estimator, ...) {
  link <- function(estimator, X, offset) {
    estimator$slopes[1] * X$a + estimator$slopes[2] * log(X$b) + X$k * X$b / 50 + offset
  }
  new_pfi_adapter(
    predict = function(...) exp(link(...)),
    decision_function = link,
    meaning = "mean",
    features = c("a", "b", "k"),
    outcome = "count",
    offset = adapter_offset(),
    native = function(estimator, X, method) {
      columns <- native_columns(
        list(X$a, log(X$b)),
        list(quote(a), quote(log(b))),
        elsewhere = list(quote(k * b))
      )
      native_additive(estimator$slopes, columns, "exp")
    }
  )
})

test_that("another package reaches the additive engine, with an offset", {
  model <- structure(list(slopes = c(0.4, 0.2)), class = "pfi_test_curves")
  offset <- as.integer(test$o) / 3
  own <- function(X) exp(0.4 * X$a + 0.2 * log(X$b) + X$k * X$b / 50 + offset)
  features <- c("a", "b", "k")
  expect_adapter(
    model,
    test,
    test$count,
    own,
    plain_mse,
    "native and predict",
    offset = offset,
    features = features
  )
  expect_error(pfi_importance(model, test), "Give `offset`", class = "pfi_error_offset")
})

register_outside("pfi_test_nodes", function(estimator, ...) {
  scores <- function(estimator, X) {
    low <- is.na(X$a) | X$a <= 0
    listed <- X$f %in% c("u", "x")
    cbind(low + listed / 2, 0.5 + 0 * low, (!low) * (1 + (X$k > 3)))
  }
  nodes <- data.frame(
    tree = rep(c("first", "second"), c(5, 3)),
    left = c(2, NA, 4, NA, NA, 2, NA, NA),
    right = c(3, NA, 5, NA, NA, 3, NA, NA),
    column = c(1, NA, 3, NA, NA, 2, NA, NA),
    threshold = c(0, NA, 3, NA, NA, NA, NA, NA),
    missing_left = TRUE
  )
  nodes$categories <- list(NULL, NULL, NULL, NULL, NULL, c(1, 4), NULL, NULL)
  nodes$value <- cbind(c(0, 1, 0, 0, 0, 0, 0.5, 0), 0, c(0, 0, 0, 1, 2, 0, 0, 0))
  new_pfi_adapter(
    predict_proba = function(estimator, X) {
      exp(scores(estimator, X)) / rowSums(exp(scores(estimator, X)))
    },
    classes = c("c", "a", "b"),
    features = c("a", "f", "k"),
    prototypes = list(f = factor(levels = c("u", "v", "w", "x"))),
    outcome = "three",
    native = function(estimator, X, method) {
      native_trees(nodes, link = "softmax", start = c(0, 0.5, 0))
    }
  )
})

test_that("another package reaches the tree engine through a table of nodes", {
  model <- structure(list(), class = "pfi_test_nodes")
  gappy <- transform(test, a = replace(a, 1:9, NA), f = rotate_levels(f))
  expect_native(model, gappy, loss = c("log_loss", "accuracy"))
  expect_native(model, gappy, method = "predict")
})

register_outside("pfi_test_wrapper", function(estimator, ...) {
  process <- function(X) data.frame(first = sqrt(X$b), second = X$a)
  wrap_adapter(
    inner_model(estimator$fit),
    predict = function(estimator, X) predict(estimator$fit, process(X), type = "response"),
    process = process,
    features = c("a", "b"),
    outcome = "count"
  )
})

test_that("another package can wrap a model that pfi knows", {
  inner <- glm(count ~ first + second, poisson, transform(train, first = sqrt(b), second = a))
  model <- structure(list(fit = inner), class = "pfi_test_wrapper")
  expect_native(model, test)
  expect_equal(
    baseline_loss(pfi_importance(model, train, loss = "poisson_deviance")),
    deviance(inner) / 200
  )
})

test_that("a fault in an adapter's native code is an error, and only a decline falls back", {
  adapt <- function(native) {
    .S3method("pfi_adapter", "pfi_test_faulty", function(estimator, ...) {
      new_pfi_adapter(
        function(estimator, X) 5 + 2 * X$a,
        features = "a",
        outcome = "y",
        native = native
      )
    })
    pfi_importance(structure(list(), class = "pfi_test_faulty"), test)
  }
  expect_error(adapt(function(...) stop("a slip")), "a slip")
  expect_error(adapt(function(...) list()), "native_additive", class = "pfi_error_argument")
  expect_identical(
    glance(adapt(function(...) native_decline("too ", "odd")))$engine_reason,
    "too odd"
  )
  expect_engine(adapt(function(...) native_additive(2)), "native")
  expect_match(glance(adapt(function(...) native_additive(3)))$engine_reason, "does not reproduce")
})

test_that("a method function works whatever the model's adapter does", {
  .S3method("pfi_adapter", "pfi_test_broken", function(estimator, ...) stop("unreadable"))
  model <- structure(list(slope = 2), class = "pfi_test_broken")
  expect_error(pfi_importance(model, test, "y"), "method = function", class = "pfi_error_model")
  own <- function(estimator, X) 5 + estimator$slope * X$a
  expected <- pfi_importance(
    NULL,
    test[c("a", "b")],
    test$y,
    method = function(m, X) own(model, X),
    random_state = 1
  )
  expect_identical(
    pfi_importance(model, test[c("a", "b")], test$y, method = own, random_state = 1),
    expected
  )
  expect_gt(
    importance(fit(CFI(model, method = own), train[1:2]), test[1:2], test$y)$importance[1],
    1
  )
})

test_that("a subclass with its own predict() is not taken at its parent's word", {
  needs("survival")
  .S3method("predict", "pfi_test_link", function(object, newdata, ...) predict.glm(object, newdata))
  logit <- glm(two ~ a, binomial, train)
  expect_error(
    pfi_importance(structure(logit, class = c("pfi_test_link", class(logit))), test),
    "between 0 and 1",
    class = "pfi_error_prediction"
  )
  .S3method("predict", "pfi_test_time", function(object, newdata, ...) 1 / NextMethod())
  cox <- survival::coxph(survival::Surv(b, two == "yes") ~ a, train)
  expect_error(
    pfi_importance(structure(cox, class = c("pfi_test_time", "coxph")), test),
    "method = function",
    class = "pfi_error_prediction"
  )
})

test_that("an unknown class has the classes of its own model frame, or is not read against them", {
  needs("lme4")
  train$label <- factor(train$two, labels = c("stay", "churn"))
  known <- suppressMessages(lme4::glmer(label ~ a + (1 | f), train, binomial))
  slots <- c(frame = "data.frame", fit = "ANY")
  new_unknown <- methods::setClass("pfi_test_mixed", slots = slots, where = environment())
  model <- new_unknown(frame = model.frame(known), fit = known)
  .S3method("predict", "pfi_test_mixed", function(object, ...) predict(object@fit, ...))
  .S3method("formula", "pfi_test_mixed", function(x, ...) formula(x@fit))
  .S3method("family", "pfi_test_mixed", function(object, ...) family(object@fit))
  result <- pfi_importance(model, transform(train, label = as.character(label)))
  expect_equal(baseline_loss(result), sum(residuals(known)^2) / 400)
  fixed <- pfi_importance(model_options(model, re.form = NA), train, features_groups = c("a", "f"))
  expect_identical(fixed$importance > 0, c(TRUE, FALSE))

  .S3method("predict", "pfi_test_share", function(object, newdata, ...) plogis(3 * newdata$a))
  bare <- structure(list(), class = "pfi_test_share")
  expect_gt(pfi_importance(bare, train["a"], train$label)$importance, 0)
  expect_error(
    pfi_importance(bare, train["a"], as.character(train$label)),
    "contradict",
    class = "pfi_error_class"
  )
})

test_that("options work inside and around a learner", {
  needs("glmnet")
  X <- numeric_part(train)
  path <- function(X, y) glmnet::glmnet(X, y)
  learners <- list(function(X, y) model_options(path(X, y), s = 0.5), model_options(path, s = 0.5))
  error <- function(columns) {
    plain_mse(train$y, predict(path(X[, columns], train$y), X[, columns], s = 0.5))
  }
  for (learner in learners) {
    result <- importance(fit(LOCO(learner), X, train$y), X, train$y)
    expect_equal(result$importance[1], error(-1) - error(1:5))
    expect_gt(importance_cv(PFI(learner), X, train$y, 2)$importance[1], 1)
  }
  expect_error(
    pfi_importance(model_options(glm(two ~ a, binomial, train), type = "link"), test),
    "sets `type`",
    class = "pfi_error_argument"
  )
})

test_that("an offset reaches learners, refits, folds and method functions, with its row", {
  data <- transform(train[c("a", "b", "count")], shift = train$k / 15)
  learner <- function(X, y, offset) glm(y ~ ., poisson, data.frame(X, y), offset = offset)
  inside <- function(X, y) {
    glm(reformulate(c(setdiff(names(X), "shift"), "offset(shift)"), "y"), poisson, data.frame(X, y))
  }
  for (method in list(PFI, CFI, LOCO)) {
    own <- importance(
      fit(method(learner, random_state = 1), data, "count", offset = "shift"),
      data,
      "count",
      offset = "shift"
    )
    expect_identical(own$feature, c("a", "b"))
    expect_equal(baseline_loss(own), plain_mse(data$count, fitted(inside(data[-3], data$count))))
  }
  folds <- function(learner, ...) {
    importance_cv(PFI(learner, random_state = 1), data, "count", 3, ...)
  }
  expect_equal(folds(learner, offset = "shift")$importance, folds(inside)$importance)
  expect_error(
    folds(inside, offset = "shift"),
    "function\\(X, y, offset\\)",
    class = "pfi_error_offset"
  )

  model <- inside(data[-3], data$count)
  expected <- pfi_importance(model, data, "count", random_state = 1)$importance
  own <- function(estimator, X, offset) {
    predict(estimator, cbind(X[c("a", "b")], shift = offset), type = "response")
  }
  withr::local_options(pfi.memory_mb = 0.02)
  expect_equal(
    pfi_importance(
      model,
      data,
      "count",
      method = own,
      offset = data$shift,
      random_state = 1
    )$importance,
    expected
  )
  expect_error(
    pfi_importance(model, data, "count", offset = "shift"),
    "outside its formula",
    class = "pfi_error_offset"
  )
})

test_that("CFI does not condition on a column that turns out to be the outcome", {
  data <- train[c("a", "b", "y")]
  method <- CFI(NULL, method = function(estimator, X) 5 + 2 * X$a, random_state = 1)
  expect_equal(
    importance(fit(method, data), data, "y"),
    importance(fit(method, data, "y"), data, "y")
  )
})
