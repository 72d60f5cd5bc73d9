# The definition of the importance, in plain R.
brute_force <- function(predict, X, y, loss, permutations, groups = colnames(X)) {
  baseline <- loss(y, predict(X))
  vapply(
    unname(as.list(groups)),
    function(columns) {
      mean(apply(permutations, 2, function(donors) {
        X[, columns] <- X[donors, columns]
        loss(y, predict(X)) - baseline
      }))
    },
    numeric(1)
  )
}

plain_mse <- function(y, prediction) mean((y - prediction)^2)

plain_error <- function(y, prediction) mean(as.character(y) != as.character(prediction))

# `prediction` has a named column for each class, or is the second class's probability.
plain_log_loss <- function(y, prediction) {
  y <- as.factor(y)
  own <- if (NCOL(prediction) > 1) {
    prediction[cbind(seq_along(y), match(y, colnames(prediction)))]
  } else {
    ifelse(as.integer(y) == 2, prediction, 1 - prediction)
  }
  -mean(log(pmin(pmax(own, .Machine$double.eps), 1 - .Machine$double.eps)))
}

# Checks a model, with no wrapper, against the definition through a hand-written `predict`.
# `engine` is what "auto" should pick, and `...` goes to `pfi_importance()`.
expect_adapter <- function(
  model,
  X,
  y,
  predict,
  reference_loss,
  engine = "predict",
  ...,
  features = mixed_features,
  tolerance = 1e-9
) {
  permutations <- some_permutations(nrow(X))
  expected <- brute_force(predict, X, y, reference_loss, permutations, features)
  expect_gt(max(expected), 0)
  for (asked in c("auto", if (engine != "predict") "predict")) {
    result <- pfi_importance(model, X, y, permutations = permutations, engine = asked, ...)
    expect_setequal(result$feature, features)
    expect_equal(
      result$importance[match(features, result$feature)],
      expected,
      tolerance = tolerance
    )
    expect_equal(baseline_loss(result), reference_loss(y, predict(X)), tolerance = tolerance)
    expect_engine(result, if (asked == "auto") engine else "predict")
  }
}

expect_engine <- function(result, engine) {
  run <- glance(result)[1, ]
  expect_identical(run$engine, engine, info = run$engine_reason)
}

# Checks that the native engine runs, and agrees with the library's own predictions.
expect_native <- function(
  model,
  X,
  y = NULL,
  ...,
  tolerance = 1e-9,
  engine = "native",
  n_permutations = 4,
  method_of = pfi_importance
) {
  run <- function(engine) {
    suppressMessages(method_of(
      model,
      X,
      y,
      ...,
      n_permutations = n_permutations,
      random_state = 1,
      engine = engine
    ))
  }
  native <- run("auto")
  called <- run("predict")
  expect_engine(native, engine)
  expect_gt(max(abs(called$importance)), 0)
  expect_equal(as.data.frame(native), as.data.frame(called), tolerance = tolerance)
}

# Runs `code` in a new R process that has this build of pfi.
in_new_process <- function(code, ..., run = callr::r) {
  needs("callr")
  environment(code) <- globalenv()
  run(
    function(code, arguments, loader) {
      loader()
      do.call(code, arguments)
    },
    list(code, list(...), package_loader())
  )
}

package_loader <- function() {
  path <- getNamespaceInfo("pfi", "path")
  body <- if (dir.exists(file.path(path, "Meta"))) {
    bquote(library(pfi, lib.loc = .(dirname(path))))
  } else {
    bquote(pkgload::load_all(
      .(path),
      compile = FALSE,
      quiet = TRUE,
      helpers = FALSE,
      export_all = FALSE
    ))
  }
  rlang::new_function(NULL, body, globalenv())
}

# Frozen answers of hidimstat, sage-importance and scikit-learn; dev/reference.py makes them.
python_answers <- function() {
  needs("jsonlite")
  jsonlite::fromJSON(test_path("fixtures", "python.json"))
}
