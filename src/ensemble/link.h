/* How a row's margins become its prediction. */
#ifndef ENSEMBLE_LINK_H
#define ENSEMBLE_LINK_H

/* These numbers are stored in files. */
typedef enum link_function {
    LINK_IDENTITY,
    LINK_LOGISTIC,
    LINK_SOFTMAX,
    LINK_EXP,
    LINK_SHARES,   /* one output is the share of class 1; several are normalised to sum to 1 */
    LINK_ISOLATION /* 2^-margin */
} link_function;

#endif
