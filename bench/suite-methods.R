# CFI, LOCO, the out-of-bag methods and the dependence tools. Each case gives pfi's seconds, and
# those of what it is compared with.

conditional <- function(columns) {
  function() {
    train <- friedman(5000, columns, identity)
    case <- fitters$xgboost(train, friedman(2000, columns))
    run <- function() importance(fit(CFI(case$model), train$X, train$y), case$X, case$y)
    c(seconds(run), time_python("xgboost", "cfi", columns))
  }
}

refitting <- function(learner, predict) {
  function() {
    train <- friedman(5000)
    test <- friedman(2000)
    alone <- function() {
      for (kept in c(list(1:20), -(1:20))) {
        predict(learner(train$X[kept], train$y), test$X[kept])
      }
    }
    run <- function() importance(fit(LOCO(learner), train$X, train$y), test$X, test$y)
    c(seconds(run, 4), "refits and predictions" = seconds(alone, 4))
  }
}

grow <- function(data, trees, ...) {
  ranger::ranger(x = data$X, y = data$y, num.trees = trees, keep.inbag = TRUE, ...)
}

cases <- list(
  "CFI, xgboost, 20 features" = conditional(20),
  "CFI, xgboost, 200 features" = conditional(200),
  "MDA, 5,000 x 20, 200 trees" = function() {
    data <- friedman(5000)
    forest <- grow(data, 200)
    added <- seconds(function() grow(data, 200, importance = "permutation"), 6) -
      seconds(function() grow(data, 200), 6)
    c(seconds(function() importance(MDA(forest), data$X, data$y)), "added to ranger's fit" = added)
  },
  "MDA, against fru" = function() {
    data <- friedman(5000)
    forest <- grow(data, 200)
    own <- function(...) function() fru::fru(data$X, data$y, 200, threads = 2, ...)
    times <- race(
      list(function() importance(MDA(forest), data$X, data$y), own(importance = TRUE), own()),
      5
    )
    c(times[1], "added to fru's fit" = times[2] - times[3])
  },
  "Sobol-MDA, 3,000 x 5, 300 trees" = function() {
    data <- friedman(3000, 5)
    forest <- grow(data, 300)
    c(
      seconds(function() importance(SobolMDA(forest), data$X, data$y)),
      "ranger's fit" = seconds(function() grow(data, 300))
    )
  },
  "LOCO, ranger, 30 trees" = refitting(
    function(X, y) ranger::ranger(x = X, y = y, num.trees = 30),
    predict
  ),
  "LOCO, `lm`" = refitting(function(X, y) lm(y ~ ., data.frame(X, y)), predict),
  "`importance_cv()`, ranger, 5,000 x 20" = function() {
    data <- friedman(5000)
    learner <- function(X, y) ranger::ranger(x = X, y = y, num.trees = 100)
    c(
      seconds(function() importance_cv(PFI(learner), data$X, data$y)),
      "five fits" = 5 * seconds(function() learner(data$X[1:4000, ], data$y[1:4000]))
    )
  },
  "`feature_dependence()`, 2,000 x 1,000" = function() {
    X <- friedman(2000, 1000)$X
    c(seconds(function() feature_dependence(X)), "`cor()`" = seconds(function() cor(X)))
  },
  "`cluster_features()`, 2,000 x 1,000" = function() {
    X <- friedman(2000, 1000)$X
    c(seconds(function() cluster_features(X)), "`cor()`" = seconds(function() cor(X)))
  }
)

if (!requireNamespace("fru", quietly = TRUE)) {
  cases[["MDA, against fru"]] <- NULL
}

report("Other methods, in ms", cases, function(measure) {
  measured <- measure()
  c(
    pfi = milliseconds(measured[[1]]),
    "Compared with" = paste(names(measured)[2], milliseconds(measured[[2]])),
    "Its time / pfi's" = times(measured[[2]] / measured[[1]])
  )
})
