# What the differential test does not reach.
with_text <- function(data) cbind(data, text = as.character(data$f), flag = data$k > 3)
train <- with_text(mixed_data(200))
test <- with_text(mixed_data(60, seed = 2))
mixing <- y ~ log(b) *
  flag +
  a:text +
  I(a * k) +
  I(flag * b^2) +
  I(a * (text == "u")) +
  poly(a, 2):o

test_that("CFI is native on transformed and mixed columns", {
  agrees <- function(model, ...) expect_native(model, test, ..., method_of = cfi_importance)
  model <- lm(mixing, train)
  agrees(model)
  agrees(model, features_groups = list(g = c("a", "flag"), h = c("text", "b"), i = "o"))
  agrees(model, n_permutations = Inf, weights = test$b)
  agrees(lm(y ~ flag + text + a, train))
  agrees(glm(two ~ flag * text + sqrt(b) + I(a > 0), binomial, train))
})

test_that("CFI is native for smooths, networks and kernels", {
  needs("mgcv", "nnet", "e1071")
  withr::local_seed(1)
  agrees <- function(model, ...) expect_native(model, test, ..., method_of = cfi_importance)
  agrees(mgcv::gam(y ~ te(a, b, k = 3) + s(b, by = f, k = 3) + flag, data = train))
  agrees(nnet::nnet(three ~ a * f + log(b) + flag, train, size = 2, decay = 0.1, trace = FALSE))
  model <- e1071::svm(y ~ a + log(b) + f + flag + I(a * k), train)
  agrees(model)
  agrees(model, n_permutations = 30, features_groups = list(a = "a", f = "f", g = c("b", "k")))
})

test_that("a tiny memory budget changes no result", {
  needs("e1071")
  models <- list(lm(mixing, train), e1071::svm(y ~ I(a * k) + I(b * flag) + log(b) + f, train))
  for (model in models) {
    for (method_of in list(pfi_importance, cfi_importance)) {
      run <- function() {
        suppressMessages(method_of(
          model,
          test,
          n_permutations = 6,
          random_state = 1,
          engine = "native"
        ))
      }
      expect_equal(withr::with_options(list(pfi.memory_mb = 0.01), run()), run())
    }
  }
})

test_that("groups share a bundle only if they share no column and there is room", {
  plan <- list(rows = 10, n_permutations = 10)
  moved <- list(1:2, 2:3, 4L, 5L)
  bundles <- function(columns, is_drawn = logical(4)) {
    bundle_groups(1:4, moved, is_drawn, plan, columns * 6400)$groups
  }
  expect_identical(bundles(10, c(FALSE, FALSE, TRUE, TRUE)), list(1L, 2L, 3:4))
  expect_identical(bundles(10), list(c(1L, 3L, 4L), 2L))
  expect_identical(bundles(3), list(c(1L, 3L), c(2L, 4L)))
  expect_identical(bundles(0), as.list(1:4))
})

test_that("terms that depend on the other rows are those of one whole copy", {
  permutations <- some_permutations(nrow(test))
  terms <- c(
    "I(a * (b - mean(b)))",
    "I(a * b - mean(a * b))",
    "I(a * b / max(a * b))",
    "I(a * rank(b))",
    "a:I(b > median(b))"
  )
  for (term in terms) {
    model <- lm(reformulate(c("k", term), "y"), train)
    own <- function(X) predict(model, X)
    result <- despite_baseline(pfi_importance(model, test, permutations = permutations))
    expected <- brute_force(own, test, test$y, plain_mse, permutations, result$feature)
    expect_equal(result$importance, expected, info = term)
    run <- function(engine) {
      despite_baseline(suppressMessages(cfi_importance(
        model,
        test,
        n_permutations = 3,
        random_state = 1,
        engine = engine
      )))
    }
    expect_equal(run("auto")$importance, run("predict")$importance, info = term)
  }
})

test_that("a radial kernel stays right with a huge gamma or a wild outlier", {
  needs("e1071")
  formula <- y ~ a + b + k + f
  for (count in c(3, 40)) {
    expect_native(e1071::svm(formula, train, gamma = 1e4), train[1:60, ], n_permutations = count)
    for (outlier in c(1e3, 1e9, 1e100)) {
      wild <- replace(test, "b", replace(test$b, 7, outlier))
      expect_native(e1071::svm(formula, train), wild, n_permutations = count)
    }
  }
})

test_that("probabilities near 0 round as the library's do", {
  needs("kernlab", "nnet")
  withr::local_seed(1)
  machine <- kernlab::ksvm(
    two ~ a + b + k,
    train,
    kernel = kernlab::vanilladot(),
    prob.model = TRUE
  )
  indicators <- nnet::class.ind(train$two)
  net <- nnet::nnet(
    train[c("a", "b", "k")],
    indicators,
    size = 0,
    skip = TRUE,
    softmax = TRUE,
    trace = FALSE
  )
  far <- transform(test, a = 8 * a)
  expect_gt(sum(kernlab::predict(machine, far, type = "probabilities") < 1e-10), 5)
  despite_baseline(expect_native(machine, far))
  despite_baseline(expect_native(net, far[c("a", "b", "k")], far$two))
})

test_that("the closed form with interactions equals an enumeration of the pairs", {
  model <- lm(cbind(y, count) ~ a * b * f + poly(k, 2):o + flag:a, train)
  groups <- list(a = "a", f = "f", o = "o", both = c("a", "b"), apart = c("k", "f"))
  for (weights in list(NULL, replace(test$b, 1:5, 0))) {
    for (strata in list(NULL, rep(c("p", "q", "q"), 20))) {
      # The callback visits every pair.
      expect_native(
        model,
        test,
        features_groups = groups,
        weights = weights,
        strata = strata,
        n_permutations = Inf,
        keep_rows = TRUE
      )
    }
  }
  model <- lm(y ~ a * b * f, train)
  exact <- pfi_importance(model, test, n_permutations = Inf, engine = "native")
  own <- function(X) predict(model, X)
  expect_equal(
    exact$importance,
    brute_force(own, test, test$y, plain_mse, all_shifts(60), exact$feature)
  )
  expect_true(all(exact$std_error > 0))
})

# Columns of 400 rows that store 0, 1, 3, 5, 12, 13 and 200 values. Few is up to 12.
sparse_data <- function(seed = 1) {
  withr::local_seed(seed)
  counts <- c(0, 1, 3, 5, 12, 13, 200)
  X <- vapply(
    counts,
    function(count) replace(numeric(400), sample(400, count), rnorm(count, 1)),
    numeric(400)
  )
  # The first row stores values, and some rows store them in two columns.
  X[1, 3:4] <- 2
  colnames(X) <- paste0("x", seq_along(counts))
  y <- rowSums(X) + rnorm(400, sd = 0.3)
  list(X = X, y = y, two = factor(y > 0.5), three = cut(y, c(-Inf, 0, 1, Inf), c("c", "a", "b")))
}

expect_same_as_dense <- function(model, X, y, ...) {
  run <- function(X) {
    despite_baseline(suppressMessages(pfi_importance(
      model,
      X,
      y,
      ...,
      n_permutations = 40,
      random_state = 1,
      engine = "native"
    )))
  }
  sparse <- run(as_sparse(X))
  expect_gt(sum(sparse$importance != 0), 2)
  expect_equal(sparse, run(X), tolerance = 1e-10)
  invisible(sparse)
}

test_that("very sparse columns give what their dense copy does", {
  needs("glmnet", "Matrix")
  d <- sparse_data()
  ridge <- function(y, ...) glmnet::glmnet(d$X, y, ..., alpha = 0, lambda = 0.001)
  model <- ridge(d$y)
  groups <- list(g = c("x3", "x4"), h = c("x1", "x2"), i = c("x4", "x5"), j = "x5")
  weights <- rep(c(0.5, 2, 0, 1), 100)
  expect_same_as_dense(model, d$X, d$y, loss = c("mse", "mae", "r2"))
  expect_same_as_dense(model, d$X, d$y, features_groups = groups, weights = weights)
  expect_same_as_dense(model, d$X, d$y, keep_rows = TRUE, strata = rep(1:4, each = 100))
  expect_same_as_dense(
    ridge(d$three, "multinomial"),
    d$X,
    d$three,
    loss = c("log_loss", "brier", "balanced_accuracy"),
    weights = weights,
    keep_rows = TRUE
  )
  model <- ridge(d$two, "binomial")
  expect_same_as_dense(model, d$X, d$two, loss = c("log_loss", "auc"))
  clipped <- expect_same_as_dense(model, d$X * 100, d$two, weights = weights)
  expect_match(paste(utils::capture.output(print(clipped)), collapse = " "), "clipped")
})

test_that("sparse machines are native", {
  needs("e1071", "Matrix", "SparseM")
  d <- sparse_data()
  X <- as_sparse(d$X)
  for (kernel in c("linear", "polynomial", "radial")) {
    expect_native(e1071::svm(X, d$y, kernel = kernel, coef0 = 1), X, d$y)
    expect_native(e1071::svm(X, d$three, kernel = kernel, coef0 = 1), X, d$three)
  }
})

test_that("threads change no bit", {
  needs("e1071", "nnet")
  withr::local_seed(1)
  models <- list(
    lm(mixing, train),
    nnet::nnet(three ~ a * f + b, train, size = 3, decay = 0.1, trace = FALSE),
    e1071::svm(three ~ a + b + f + I(a * k), train, probability = TRUE)
  )
  for (model in models) {
    for (method_of in list(pfi_importance, cfi_importance)) {
      runs <- lapply(1:3, function(n_jobs) {
        as.data.frame(suppressMessages(method_of(
          model,
          test,
          n_permutations = 20,
          random_state = 1,
          engine = "native",
          n_jobs = n_jobs
        )))
      })
      expect_identical(runs[2:3], runs[c(1, 1)])
    }
  }
})

test_that("a feature that changes no prediction scores exactly zero", {
  needs("e1071", "nnet")
  withr::local_seed(1)
  aliased <- function(data) transform(data, copy = a)
  models <- list(
    lm(y ~ (a + copy) * f + b * k, aliased(train)),
    nnet::multinom(three ~ a * f + b * k, train, trace = FALSE),
    e1071::svm(y ~ a + b + k + f, train),
    e1071::svm(y ~ a + b + k + f, train, kernel = "polynomial")
  )
  data <- transform(aliased(test), k = 3L)
  for (model in models) {
    for (count in c(3, Inf)) {
      result <- suppressWarnings(pfi_importance(
        model,
        data,
        features_groups = c("copy", "k", "flag", "b"),
        n_permutations = count,
        engine = "native"
      ))
      expect_identical(result$importance[1:3], numeric(3))
      expect_identical(result$std_error[1:3], numeric(3))
      expect_true(result$importance[4] != 0)
    }
  }
})

test_that("descriptions check their arguments", {
  refuses <- function(code, arg) expect_error(code, arg, class = "pfi_error_argument")
  for (terms in list(
    1:2,
    list(1),
    list(1, 0),
    list(1, NA),
    list(1, "2"),
    list(1, 1.5),
    list(1, Inf),
    list(1, list(2))
  )) {
    refuses(native_additive(1:2, terms = terms), "terms")
  }
  refuses(native_additive(1, scores = 1), "scores")
  refuses(native_additive(1, head = native_layer(1:2)), "head")
  refuses(native_additive(1, scores = identity, head = list(kind = "layer")), "head")

  vectors <- matrix(1:6, 2)
  refuses(native_kernel(1:2, 1:2, gamma = 1), "vectors")
  refuses(native_kernel(vectors, 1:3, gamma = 1), "vectors")
  refuses(native_kernel(vectors, c("a", "b"), gamma = 1), "coefficients")
  refuses(native_kernel(vectors, 1:2), "gamma")
  refuses(native_kernel(vectors, 1:2, gamma = 0), "gamma")
  refuses(native_kernel(vectors, 1:2, gamma = 1, degree = 1.5), "degree")
  refuses(native_kernel(vectors, 1:2, gamma = 1, degree = 2, constant = NULL), "constant")
  refuses(native_kernel(vectors, 1:2, gamma = 1, center = 1:2), "center")
  refuses(native_kernel(vectors, 1:2, gamma = 1, scale = numeric()), "scale")

  refuses(native_layer("a"), "weights")
  refuses(native_layer(matrix(0, 0, 2)), "weights")
  refuses(native_pairs("other", 1:2), "rule")
  for (outputs in list(1, c(1, 1), c(1, 3), c(1, NA), c(1.5, 2), c("1", "2"))) {
    refuses(native_pairs("votes", outputs), "outputs")
  }
  refuses(native_pairs("votes", 1:2, 1, 1), "slopes")
  refuses(native_pairs("libsvm", 1:3, 1, 1:3), "slopes")
  refuses(native_pairs("kernlab", 1:3, 1:3), "intercepts")
})

test_that("a wrong description is declined", {
  slopes <- cbind(c(-2, -1), 0, c(2, 1))
  scores <- function(X) as.matrix(X) %*% slopes
  first <- function(count) function(X) scores(X)[, seq_len(count)]
  .S3method("pfi_adapter", "pfi_test_described", function(estimator, ...) {
    new_pfi_adapter(
      predict_proba = function(estimator, X) prop.table(exp(scores(X)), 1),
      classes = c("c", "a", "b"),
      features = c("a", "b"),
      native = function(estimator, X, method) estimator$description
    )
  })
  run <- function(description, y) {
    model <- structure(list(description = description), class = "pfi_test_described")
    despite_baseline(pfi_importance(model, test, y, n_permutations = 2, random_state = 1))
  }
  additive <- function(..., by = slopes, own = scores) {
    native_additive(by, link = "softmax", scores = own, ...)
  }
  kernel <- function(vectors, ...) {
    native_kernel(vectors, slopes, link = "softmax", scores = scores, gamma = 1, degree = 1, ...)
  }
  wrong <- list(
    additive(terms = list(1, 3)),
    additive(terms = list(1, 1:2)),
    additive(terms = list(integer(), 2)),
    additive(by = slopes[1, , drop = FALSE]),
    additive(by = slopes * NA),
    additive(by = slopes[, 1], own = first(1)),
    additive(own = first(2)),
    additive(own = function(X) scores(X) * NA),
    additive(head = native_layer(1:4)),
    additive(head = native_layer(matrix(1, 2, 3))),
    additive(head = native_layer(matrix(1, 4, 5))),
    additive(head = native_pairs("votes", 1:4)),
    additive(head = native_pairs("kernlab", 1:3, rep(NA_real_, 3), 1:3)),
    additive(by = slopes[, 1], own = first(1), head = native_pairs("libsvm", 1:2, 1, 0)),
    kernel(matrix(1, 2, 3)),
    kernel(matrix(1, 2, 0)),
    kernel(diag(2), scale = 0)
  )
  for (y in list(test$three, rotate_levels(test$three))) {
    expected <- run(additive(), y)
    expect_engine(expected, "native")
    expect_engine(run(kernel(diag(2)), y), "native")
    for (description in wrong) {
      result <- run(description, y)
      expect_engine(result, "predict")
      expect_equal(result$importance, expected$importance)
    }
  }
})

test_that("too few scores for the outcomes are declined", {
  .S3method("pfi_adapter", "pfi_test_short", function(estimator, ...) {
    new_pfi_adapter(
      predict = function(estimator, X) cbind(y = 4 + 2 * X$a, count = exp(X$a / 2 + 1)),
      meaning = "mean",
      features = "a",
      native = function(estimator, X, method) native_additive(2, scores = function(X) 4 + 2 * X$a)
    )
  })
  model <- structure(list(), class = "pfi_test_short")
  expect_engine(pfi_importance(model, test, test[c("count", "y")]), "predict")
})
