      - run: fivekeep expire --yes
        env:
          FIVETRAN_API_KEY: ${{ secrets.FIVETRAN_WRITE_KEY }}
          FIVETRAN_API_SECRET: ${{ secrets.FIVETRAN_WRITE_SECRET }}
      - if: always()
        run: |
          git diff --quiet fivekeep.toml && exit
          git -c user.name=fivekeep -c user.email=fivekeep@users.noreply.github.com commit -m "End temporary access" fivekeep.toml
          git push
