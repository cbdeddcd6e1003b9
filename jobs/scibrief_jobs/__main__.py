from scibrief_jobs.cli import main

main()
