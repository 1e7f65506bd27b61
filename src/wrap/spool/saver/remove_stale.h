/* Cleans up the spools and copies that the user's earlier jobs left behind because their savers were killed too. */
#pragma once

/* Turns each dead job's live spool in this directory into a copy. One that cannot be copied is removed after a week. */
void remove_stale_live_spools(const char *base);
/* Removes the copies that are a month old from the directories in this one. */
void remove_stale_interim_copies(const char *root);
