# The model libraries: loading them, and the oldest version of each that the adapters can read.

# DESCRIPTION states the same, which a test checks.
oldest_versions <- c(
  caret = "6.0.93",
  e1071 = "1.7.11",
  gbm = "2.1.8",
  glmnet = "4.1.4",
  kernlab = "0.9.31",
  lightgbm = "4.0.0",
  mgcv = "1.8.40",
  mlr3 = "0.14.0",
  nnet = "7.3.17",
  parsnip = "1.0.2",
  randomForest = "4.7.1",
  ranger = "0.14.1",
  recipes = "1.0.1",
  rpart = "4.1.16",
  survival = "3.4.0",
  workflows = "1.1.0",
  xgboost = "1.7.1"
)

describe_oldest_versions <- function() {
  toString(paste(names(oldest_versions), oldest_versions))
}

# Loads a model's library, which has to be recent enough. Returns its name.
use_library <- function(package) {
  installed <- getNamespaceVersion(loadNamespace(package))
  oldest <- oldest_versions[[package]]
  if (utils::compareVersion(chartr("-", ".", installed), oldest) < 0) {
    stop_pfi(
      "version",
      "pfi reads models of {.pkg {package}} {oldest} or later, but version {installed} is installed.",
      i = "Update it, or give {.code method = function(estimator, X)}."
    )
  }
  package
}

load_packages <- function(packages, attached) {
  lapply(packages, loadNamespace)
  lapply(setdiff(attached, .packages()), attachNamespace)
}
