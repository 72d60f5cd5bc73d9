# The model libraries: loading them, and the oldest version of each that the adapters can read.

# Each is the oldest that the adapters were tried on, except lightgbm: 4.0.0 is where its predict()
# got `type`. DESCRIPTION states the same, which a test checks. A library without an entry is
# read through its own predict(), against which any import is checked.
oldest_versions <- c(
  caret = "6.0.93",
  catboost = "1.2.10",
  e1071 = "1.7.9",
  flexsurv = "2.3.2",
  gbm = "2.1.8.1",
  glmnet = "4.0.2",
  kernlab = "0.9.30",
  lightgbm = "4.0.0",
  mgcv = "1.8.31",
  mlr3 = "0.11.0",
  nnet = "7.3.17",
  parsnip = "1.1.0",
  randomForest = "4.6.14",
  randomForestSRC = "3.6.0",
  ranger = "0.15.1",
  recipes = "1.0.1",
  rpart = "4.1.15",
  SuperLearner = "2.0.40",
  survival = "3.2.3",
  workflows = "1.1.3",
  xgboost = "1.6.2"
)

describe_oldest_versions <- function() {
  toString(paste(names(oldest_versions), oldest_versions))
}

# Loads a model's library, which has to be recent enough. Returns its name.
use_library <- function(package) {
  installed <- getNamespaceVersion(loadNamespace(package))
  oldest <- as.list(oldest_versions)[[package]] %||% "0"
  if (utils::compareVersion(chartr("-", ".", installed), oldest) < 0) {
    stop_pfi(
      "version",
      "pfi reads models of {.pkg {package}} {oldest} or later, but {installed} is installed.",
      i = "Update it, or give {.code method = function(estimator, X)}."
    )
  }
  package
}

load_packages <- function(packages, attached) {
  lapply(packages, loadNamespace)
  lapply(setdiff(attached, .packages()), attachNamespace)
}
