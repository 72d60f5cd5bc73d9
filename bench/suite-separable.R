# Further libraries on the separable engine, on 2,000 x 20.

# A case of the model that `fit(data)` makes of `prepare`d training rows. `predict` gives numbers,
# or with `classes` the probability of each.
fitted_by <- function(fit, predict = by_predict(), classes = NULL, prepare = identity, ...) {
  function() {
    draw <- function(rows) {
      data <- prepare(friedman(rows))
      if (is.null(classes)) data else as_classes(data, classes)
    }
    train <- joined(draw(5000))
    if (is.null(classes)) {
      return(new_case(fit(train), draw(2000), predict, ...))
    }
    train$y <- factor(train$y)
    class_case(fit(train), draw(2000), predict)
  }
}

features <- paste0("x", 1:20)
posterior <- function(model, X) predict(model, X)$posterior
by_type <- function(type) function(model, X) predict(model, X, type = type)

mixed <- function(fit, prepare = identity, ...) {
  with_subjects <- function(data) {
    data$X$subject <- factor(sample(200, nrow(data$X), TRUE), 1:200)
    data$y <- data$y + sin(as.integer(data$X$subject)) * (1 + data$X$x4)
    prepare(data)
  }
  fitted_by(
    function(data) fit(reformulate(c(features, "(1 + x4 | subject)"), "y"), data),
    by_predict(type = "response", allow.new.levels = TRUE),
    prepare = with_subjects,
    groups = as.list(setNames(nm = features)),
    ...
  )
}

splines <- reformulate(
  c(sprintf("rms::rcs(%s, 4)", features[1:5]), features[-(1:5)], "x19:x20"),
  "y"
)

cases <- list(
  "`earth`, degree 2" = on_friedman("earth"),
  "`earth` with a binomial glm" = fitted_by(
    function(data) earth::earth(y ~ ., data, degree = 2, glm = list(family = binomial)),
    by_predict(type = "response"),
    prepare = as_binary,
    row_loss = log_error
  ),
  "`lmer`, 200 random slopes" = mixed(lme4::lmer),
  "`glmer`, the same" = mixed(
    function(formula, data) lme4::glmer(formula, data, binomial, nAGQ = 0),
    as_binary,
    row_loss = log_error
  ),
  "`glmmTMB`, the same" = mixed(glmmTMB::glmmTMB),
  "`ols`, five splines" = fitted_by(function(data) rms::ols(splines, data)),
  "`lrm`, the same" = fitted_by(
    function(data) rms::lrm(splines, data),
    by_predict(type = "fitted"),
    prepare = as_binary,
    row_loss = log_error
  ),
  "`lrm`, 4 ordered classes" = fitted_by(
    function(data) rms::lrm(splines, data),
    by_type("fitted.ind"),
    4
  ),
  "`lda`, 3 classes" = fitted_by(function(data) MASS::lda(y ~ ., data), posterior, 3),
  "`qda`, 3 classes" = fitted_by(function(data) MASS::qda(y ~ ., data), posterior, 3),
  "`polr`, 4 classes" = fitted_by(function(data) MASS::polr(y ~ ., data), by_type("probs"), 4),
  "`naiveBayes`, 3 classes" = fitted_by(
    function(data) e1071::naiveBayes(y ~ ., data),
    by_type("raw"),
    3
  ),
  "`naive_bayes`, 3 classes" = fitted_by(
    function(data) naivebayes::naive_bayes(y ~ ., data),
    by_type("prob"),
    3
  )
)

report("Further separable models, in ms", cases, function(make) compare(make())$cells)
