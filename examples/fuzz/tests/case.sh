case abc in
  a*c) echo matched ;;
  *) echo missed ;;
esac
