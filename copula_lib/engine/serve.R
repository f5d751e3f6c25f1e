# Rscript serve.R FILE FUNCTION REPLIES: applies the function to each sample on standard input.
# A request is three integers (the seed and two lengths), R code if the columns' kinds have changed,
# and the columns as doubles. A reply is one line of JSON.
local({
  arguments <- commandArgs(TRUE)
  requests <- file("stdin", "rb")
  replies <- file(arguments[3], "w", raw = TRUE)
  options(warn = 1)

  quoted <- function(text) {
    text <- gsub("[[:cntrl:]]", " ", gsub('(["\\\\])', "\\\\\\1", enc2utf8(text)))
    paste0('"', text, '"')
  }
  joined <- function(parts) paste0("[", paste(parts, collapse = ","), "]")
  encode <- function(value) {
    if (is.list(value)) {
      parts <- vapply(value, encode, "")
    } else if (is.character(value) || is.factor(value)) {
      parts <- quoted(as.character(value))
    } else {
      parts <- sprintf("%.17g", as.double(value))
      odd <- !is.finite(value)
      parts[odd] <- ifelse(is.na(value[odd]), "NaN", ifelse(value[odd] > 0, "Infinity", "-Infinity"))
    }
    if (is.null(names(value))) return(joined(parts))
    paste0('{"names":', joined(quoted(names(value))), ',"values":', joined(parts), "}")
  }
  reply <- function(kind, content, seconds = 0) {
    writeLines(sprintf('["%s",%s,%.3f]', kind, content, seconds), replies, useBytes = TRUE)
    flush(replies)
  }
  failure <- function(error) {
    call <- conditionCall(error)
    where <- if (is.null(call)) "" else paste0(" in ", deparse(call, nlines = 1))
    c("error", quoted(paste0("Error", where, ": ", conditionMessage(error))))
  }
  cpu <- function() sum(proc.time()[-3], na.rm = TRUE)  # with that of child processes

  # Files that are sourced by a computed name must be reported, since no hash holds them.
  sourced <- character()
  attach(name = "copula-lib", warn.conflicts = FALSE, list(source = function(file, local = FALSE, ...) {
    if (is.character(file)) sourced <<- union(sourced, normalizePath(file))
    base::source(file, local = if (isTRUE(local)) parent.frame() else local, ...)
  }))
  loaded <- tryCatch({
    base::source(arguments[1], encoding = "UTF-8")
    if (!exists(arguments[2], globalenv(), inherits = FALSE)) stop("it has no function ", arguments[2], call. = FALSE)
    c("value", "[]")
  }, error = failure)
  reply(loaded[1], loaded[2])
  fit <- get0(arguments[2], globalenv())

  while (length(header <- readBin(requests, "integer", 3)) == 3) {
    if (header[3] < 0) {  # asks what has been loaded
      names <- setdiff(loadedNamespaces(), rownames(installed.packages(.Library, priority = "base")))
      versions <- vapply(names, function(name) getNamespaceVersion(name)[[1]], "")
      versions <- c(as.character(getRversion()), versions)
      reply("value", encode(list(c("R", sprintf("R %s", names)), unname(versions), sourced)))
      next
    }
    if (header[2] > 0) {
      code <- rawToChar(readBin(requests, "raw", header[2]))
      Encoding(code) <- "UTF-8"
      layout <- eval(parse(text = code, encoding = "UTF-8"), baseenv())
      run <- as.call(c(quote(fit), quote(sample), layout$options))
    }
    values <- readBin(requests, "double", header[3])
    values[is.nan(values)] <- NA
    rows <- header[3] %/% length(layout$columns)
    sample <- layout$columns
    for (k in seq_along(sample)) sample[[k]] <- sample[[k]](values[(k - 1) * rows + seq_len(rows)])
    attributes(sample) <- list(names = names(sample), class = "data.frame", row.names = .set_row_names(rows))
    set.seed(header[1])
    began <- cpu()
    outcome <- tryCatch({
      value <- eval(run, list(fit = fit, sample = sample), globalenv())
      ended <- cpu()
      c("value", encode(value))
    }, error = function(error) {
      ended <<- cpu()
      failure(error)
    })
    reply(outcome[1], outcome[2], ended - began)
  }
})
