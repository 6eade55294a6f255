/* The limit of every option that asks for so many repeats of one piece of work, such as trees or
 * starts. More cannot be meant, and would run for days before memory ran out. */
#ifndef CORE_REPEATS_H
#define CORE_REPEATS_H

enum { MOST_REPEATS = 10000000 };

#endif
