# Further `differential_models`, for the separable engine. Helpers are read in alphabetical order.

# Many of these libraries refuse a constant or redundant column, and then no case is compared.
varied_formula <- function(X, extra = NULL) {
  reformulate(c(names(Filter(function(values) length(unique(values)) > 1, X)), extra), "y")
}

fit_discriminant <- function(train, task, fit) {
  prepare <- pick(identity, standardiser(train), function(X) as_dense(standardiser(train)(X)))
  X <- prepare(train$X)
  model <- if (is.data.frame(X)) {
    product <- if (runif(1) < 0.3) sprintf("I(sin(%s) * as.numeric(%s))", names(X)[1], names(X)[2])
    fit(varied_formula(X, product), cbind(X, y = train$y))
  } else {
    fit(X, train$y)
  }
  plain_fit(model, task, function(X) predict(model, X)$posterior, prepare = prepare)
}

fit_mars <- function(train, task) {
  # Beside a mean of 1e9, the library's own predictions move with their batch by more than 1e-8.
  stopifnot(task != "numbers" || mean(train$y) < 1e8)
  family <- if (task != "numbers") list(family = if (task == "many") binomial else any_family(task))
  model <- fit_earth(y ~ ., train$data, degree = pick(1, 2, 3), nk = 7, glm = family)
  own <- function(type) function(X) predict(model, X, type = type)
  response <- function(X) {
    if (task == "many") proportions(own("response")(X), 1) else own("response")(X)
  }
  plain_fit(model, task, response, own("link"))
}

# The subjects are made from the first column, so that they are permuted with it.
fit_mixed <- function(train, task, fit) {
  standard <- standardiser(train)
  prepare <- function(X) replace(standard(X), 1, list(round(1e7 * X[[1]] / sd(train$X[[1]])) %% 7))
  X <- prepare(train$X)
  bar <- sprintf(pick("(1 | %2$s)", "(%s | %s)", "(0 + %s | %s)"), names(X)[2], names(X)[1])
  model <- fit(varied_formula(X[-1], bar), cbind(X, y = train$y), any_family(task))
  by_type(model, task, prepare, allow.new.levels = TRUE)
}

fit_rms <- function(train, task) {
  standard <- standardiser(train)
  # rms cannot predict a batch that lacks a level of an ordered factor.
  unordered <- function(x) if (is.ordered(x)) factor(x, levels(x), ordered = FALSE) else x
  prepare <- function(X) replace(X, TRUE, lapply(standard(X), unordered))
  data <- cbind(prepare(train$X), y = train$y)
  terms <- labels(terms(varied_formula(train$X)))
  terms[1] <- sprintf(pick("%s", "rms::rcs(%s, 3)", "rms::pol(%s, 2)"), terms[1])
  product <- if (length(terms) > 1 && runif(1) < 0.4) paste(terms[1:2], collapse = ":")
  formula <- reformulate(c(terms, product), "y")
  model <- switch(
    task,
    numbers = rms::ols(formula, data),
    counts = rms::Glm(formula, poisson, data),
    survival = rms::cph(formula, data),
    rms::lrm(formula, data)
  )
  stopifnot(!isTRUE(model$fail))
  link <- function(X) predict(model, X)
  response <- switch(
    task,
    counts = function(X) exp(link(X)),
    two = function(X) predict(model, X, type = "fitted"),
    many = function(X) predict(model, X, type = "fitted.ind"),
    link
  )
  plain_fit(model, task, response, if (task != "many") link, prepare = prepare)
}

differential_models <- local({
  entry <- function(packages, tasks, fit, missing = FALSE, native = 0.5, slow = FALSE) {
    as.list(environment())
  }
  classes <- c("two", "many")
  families <- c("numbers", "counts", "two")
  c(
    differential_models,
    list(
      earth = entry("earth", c(families, "many"), fit_mars),
      lda = entry("MASS", classes, slow = TRUE, function(...) fit_discriminant(..., MASS::lda)),
      qda = entry("MASS", classes, function(...) fit_discriminant(..., MASS::qda)),
      polr = entry("MASS", "many", function(train, task) {
        prepare <- standardiser(train)
        method <- pick("logistic", "probit", "loglog", "cloglog", "cauchit")
        data <- cbind(prepare(train$X), y = train$y)
        model <- MASS::polr(varied_formula(train$X), data, method = method)
        # A fit that diverged has shares that are mostly rounding, which log loss magnifies.
        stopifnot(is.matrix(predict(model, data, "probs")), abs(coef(model)) < 100)
        plain_fit(model, task, function(X) predict(model, X, "probs"), prepare = prepare)
      }),
      lme4 = entry("lme4", families, slow = TRUE, function(train, task) {
        fit_mixed(train, task, function(formula, data, family) {
          if (task == "numbers") {
            lme4::lmer(formula, data)
          } else {
            lme4::glmer(formula, data, family, nAGQ = 0)
          }
        })
      }),
      glmmTMB = entry("glmmTMB", families, slow = TRUE, function(train, task) {
        fit_mixed(train, task, glmmTMB::glmmTMB)
      }),
      rms = entry("rms", c(families, "many", "survival"), fit_rms),
      naiveBayes = entry("e1071", classes, missing = TRUE, slow = TRUE, function(train, task) {
        model <- e1071::naiveBayes(train$X, train$y, laplace = pick(0, 1))
        plain_fit(model, task, function(X) predict(model, X, "raw"))
      }),
      naivebayes = entry("naivebayes", classes, missing = TRUE, slow = TRUE, function(train, task) {
        model <- naivebayes::naive_bayes(
          train$X,
          train$y,
          usekernel = runif(1) < 0.5,
          usepoisson = runif(1) < 0.5
        )
        plain_fit(model, task, function(X) predict(model, X, "prob"))
      }),
      pls = entry("pls", "numbers", slow = TRUE, function(train, task) {
        model <- pls::plsr(varied_formula(train$X), data = train$data, scale = runif(1) < 0.5)
        count <- sample.int(model$ncomp, 1)
        own <- function(X) predict(model, X, ncomp = count)
        plain_fit(model_options(model, ncomp = count), task, own)
      })
    )
  )
})
